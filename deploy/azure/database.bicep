// PostgreSQL flexible server, with the user and the database that `databaseUrl` in settings.bicep names.

param name string
param location string
param subnetId string
param zoneId string
@secure()
param password string

resource server 'Microsoft.DBforPostgreSQL/flexibleServers@2022-12-01' = {
  // It is part of a host name that all of Azure shares.
  name: '${name}-${uniqueString(resourceGroup().id)}'
  location: location
  // This size takes 35 connections, and a replica opens up to 10.
  sku: { tier: 'Burstable', name: 'Standard_B1ms' }
  properties: {
    version: '15'
    administratorLogin: 'flowdesk'
    administratorLoginPassword: password
    storage: { storageSizeGB: 32 }
    backup: { backupRetentionDays: 14 }
    network: { delegatedSubnetResourceId: subnetId, privateDnsZoneArmResourceId: zoneId }
  }

  resource database 'databases' = {
    name: 'flowdesk'
    properties: { charset: 'UTF8', collation: 'en_US.utf8' }
  }
}

output host string = server.properties.fullyQualifiedDomainName
