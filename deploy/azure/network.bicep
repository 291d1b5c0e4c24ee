// A private network, so that the database has no public address.

param name string
param location string

func subnet(purpose string, addressPrefix string, service string, serviceEndpoints array) object => {
  name: purpose
  properties: {
    addressPrefix: addressPrefix
    delegations: [{ name: purpose, properties: { serviceName: service } }]
    serviceEndpoints: serviceEndpoints
  }
}

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: name
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.0.0.0/23'] }
    subnets: [
      subnet('apps', '10.0.0.0/24', 'Microsoft.App/environments', [])
      // The server uploads its log through this endpoint. Azure adds it, but the next deployment would remove it.
      subnet('database', '10.0.1.0/24', 'Microsoft.DBforPostgreSQL/flexibleServers', [{ service: 'Microsoft.Storage' }])
    ]
  }
}

resource databaseZone 'Microsoft.Network/privateDnsZones@2020-06-01' = {
  name: '${name}.private.postgres.database.azure.com'
  location: 'global'

  resource link 'virtualNetworkLinks' = {
    name: name
    location: 'global'
    properties: { registrationEnabled: false, virtualNetwork: { id: network.id } }
  }
}

output appsSubnetId string = '${network.id}/subnets/apps'
output databaseSubnetId string = '${network.id}/subnets/database'
output databaseZoneId string = databaseZone.id
