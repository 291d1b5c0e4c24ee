// The app registration that the fake issuer knows.
export const tenant = "7d1c52a4-30be-4f6a-9c11-5be0a7e3d902";
export const clientId = "c4f0b6de-58a1-4b57-8d0e-2a9f6f1e7c33";
export const clientSecret = "secret~of~the~app";
export const federatedToken = "token-of-the-cluster";
