// Flowdesk on Azure Container Apps. This template has never been deployed; see docs/hosts/azure.md.

import { Source, databaseUrl, secrets, variables } from 'settings.bicep'

@description('Names the app and its resources.')
@minLength(4)
@maxLength(32)
param name string = 'flowdesk'

param location string = resourceGroup().location

@description('The name of a container registry in this resource group.')
param registryName string

@description('The image in that registry, such as flowdesk:1.')
param image string

@description('The app registration that users sign in to.')
param clientId string

@description('Its Application ID URI, which has the scope access_as_user. Default: the output mcpUrl.')
param applicationIdUri string = ''

@description('The Dataverse organisations whose Power Automate flows are watched, such as https://contoso.crm4.dynamics.com.')
param dataverseUrls string[] = []

@description('dataverse needs dataverseUrls, and no clientSecret. power-automate needs clientSecret.')
@minLength(1)
param sources Source[] = empty(dataverseUrls) ? ['logic-apps'] : ['dataverse']

@secure()
@minLength(16)
param databasePassword string

@description('With the app registration\'s secret, each user acts with their own rights. Without it, all act as the managed identity.')
@secure()
param clientSecret string = ''

@description('Where alerts go; several with commas. None are raised with clientSecret.')
@secure()
param alertUrl string = ''

@description('Where approvers hear of waiting orders; several with commas.')
@secure()
param approvalUrl string = ''

@description('Signs alerts and approvals for an address that is neither Teams nor Slack.')
@secure()
param webhookSecret string = ''

@description('The bearer token for /metrics, which is closed without one.')
@secure()
param metricsToken string = ''

// The image listens here.
var port = 3001
// /healthz waits 5 s for the database.
var healthz = { httpGet: { path: '/healthz', port: port }, periodSeconds: 10, timeoutSeconds: 6 }
var acrPull = subscriptionResourceId('Microsoft.Authorization/roleDefinitions', '7f951dda-4ed3-4680-a7ca-43fe172d538d')
var publicUrl = 'https://${name}.${appEnvironment.properties.defaultDomain}'
var issuer = '${environment().authentication.loginEndpoint}${tenant().tenantId}/v2.0'

var secretValues = {
  FLOWDESK_DATABASE: databaseUrl(database.outputs.host, databasePassword)
  FLOWDESK_CLIENT_SECRET: clientSecret
  FLOWDESK_ALERT_URL: alertUrl
  FLOWDESK_APPROVAL_URL: approvalUrl
  FLOWDESK_WEBHOOK_SECRET: webhookSecret
  FLOWDESK_METRICS_TOKEN: metricsToken
}

module network 'network.bicep' = {
  name: '${name}-network'
  params: { name: name, location: location }
}

module database 'database.bicep' = {
  name: '${name}-database'
  params: {
    name: name
    location: location
    subnetId: network.outputs.databaseSubnetId
    zoneId: network.outputs.databaseZoneId
    password: databasePassword
  }
}

// User-assigned, since it must be allowed to pull the image before the app exists.
resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = {
  name: registryName
}

resource mayPull 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: registry
  name: guid(registry.id, identity.id, acrPull)
  properties: {
    roleDefinitionId: acrPull
    principalId: identity.properties.principalId
    principalType: 'ServicePrincipal'
  }
}

resource logs 'Microsoft.OperationalInsights/workspaces@2023-09-01' = {
  name: name
  location: location
  properties: { sku: { name: 'PerGB2018' }, retentionInDays: 30 }
}

resource appEnvironment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: name
  location: location
  properties: {
    vnetConfiguration: { infrastructureSubnetId: network.outputs.appsSubnetId }
    workloadProfiles: [{ name: 'Consumption', workloadProfileType: 'Consumption' }]
    appLogsConfiguration: {
      destination: 'log-analytics'
      logAnalyticsConfiguration: { customerId: logs.properties.customerId, sharedKey: logs.listKeys().primarySharedKey }
    }
  }
}

resource app 'Microsoft.App/containerApps@2024-03-01' = {
  name: name
  location: location
  dependsOn: [mayPull]
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    environmentId: appEnvironment.id
    workloadProfileName: 'Consumption'
    configuration: {
      ingress: { external: true, targetPort: port, allowInsecure: false }
      registries: [{ server: registry.properties.loginServer, identity: identity.id }]
      secrets: secrets(secretValues)
    }
    template: {
      // Watching and plans go on while nobody calls, so it never scales to zero.
      scale: { minReplicas: 1, maxReplicas: 1 }
      containers: [
        {
          name: 'flowdesk'
          image: '${registry.properties.loginServer}/${image}'
          resources: { cpu: json('0.5'), memory: '1Gi' }
          env: variables(
            {
              publicUrl: publicUrl
              sources: sources
              dataverseUrls: dataverseUrls
              identityClientId: identity.properties.clientId
            },
            { issuer: issuer, clientId: clientId, applicationIdUri: applicationIdUri },
            secretValues
          )
          probes: [
            { type: 'Startup', ...healthz, failureThreshold: 10 }
            { type: 'Readiness', ...healthz }
            // Not /healthz: a restart does not mend a database that is down.
            { type: 'Liveness', tcpSocket: { port: port } }
          ]
        }
      ]
    }
  }
}

output mcpUrl string = '${publicUrl}/mcp'

@description('Give this identity its roles on the Logic Apps.')
output principalId string = identity.properties.principalId

@description('Add this app to each Dataverse organisation as an application user.')
output identityClientId string = identity.properties.clientId
