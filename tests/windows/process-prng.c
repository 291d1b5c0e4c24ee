// Rust's standard library takes its random numbers from bcryptprimitives.dll, which Debian 12's Wine 8.0 lacks.
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T length) {
    return RtlGenRandom(bytes, (ULONG)length);
}
