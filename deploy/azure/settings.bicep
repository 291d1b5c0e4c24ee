// What the container is started with. These are functions so that a test can evaluate them without Azure.

@export()
type Source = 'dataverse' | 'logic-apps' | 'power-automate'

@export()
func databaseUrl(host string, password string) string =>
  'postgres://flowdesk:${uriComponent(password)}@${host}/flowdesk?sslmode=verify-full'

func secretName(variable string) string => toLower(replace(variable, '_', '-'))

// Container Apps refuses an empty secret.
func given(values object) array => filter(items(values), item => !empty(item.value))

@export()
func secrets(values object) array => map(given(values), item => { name: secretName(item.key), value: item.value })

// A managed identity gets no token for the classic API. Without the client secret that it needs, the server stops at
// its start and says so.
func usesManagedIdentity(sources Source[], secretValues object) bool =>
  empty(secretValues.FLOWDESK_CLIENT_SECRET) && !contains(sources, 'power-automate')

// A client such as VS Code asks for the scope together with the server's URL, and Entra ID refuses a pair that differs.
func apiUri(given string, publicUrl string) string => empty(given) ? '${publicUrl}/mcp' : given

@export()
func variables(
  site { publicUrl: string, sources: Source[], dataverseUrls: string[], identityClientId: string },
  signIn { issuer: string, clientId: string, applicationIdUri: string },
  secretValues object
) array =>
  concat(
    [
      { name: 'FLOWDESK_PUBLIC_URL', value: site.publicUrl }
      { name: 'FLOWDESK_SOURCE', value: join(site.sources, ',') }
      // Two replicas answer side by side during every update.
      { name: 'FLOWDESK_STATELESS', value: 'true' }
      { name: 'FLOWDESK_OIDC_ISSUER', value: signIn.issuer }
      { name: 'FLOWDESK_OIDC_AUDIENCE', value: '${signIn.clientId},${apiUri(signIn.applicationIdUri, site.publicUrl)}' }
      { name: 'FLOWDESK_OIDC_SCOPE', value: '${apiUri(signIn.applicationIdUri, site.publicUrl)}/access_as_user' }
    ],
    empty(site.dataverseUrls) ? [] : [{ name: 'FLOWDESK_DATAVERSE_URL', value: join(site.dataverseUrls, ',') }],
    usesManagedIdentity(site.sources, secretValues)
      ? [
          { name: 'FLOWDESK_SHARED_CREDENTIAL', value: 'true' }
          { name: 'AZURE_CLIENT_ID', value: site.identityClientId }
        ]
      : [{ name: 'FLOWDESK_CLIENT_ID', value: signIn.clientId }],
    map(given(secretValues), item => { name: item.key, secretRef: secretName(item.key) })
  )
