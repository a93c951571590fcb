package services

import "weft/kernel/sdk"

// ListAllSessions returns the stored sessions of every project that match the query.
var ListAllSessions = Operation[sdk.SessionQuery, []sdk.SessionListing]{sdk.RPCServiceKey(sdk.SessionRepositoryService), "list"}

// ListProjectSessions is [ListAllSessions] restricted to the caller's project.
var ListProjectSessions = Operation[sdk.SessionQuery, []sdk.SessionListing]{
	sdk.RPCServiceKey(sdk.SessionRepositoryService), "list_project",
}
