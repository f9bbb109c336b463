// Package privatepg runs the Postgres that holds crosscheck's state when the
// config names no store. It starts the installed programs and downloads nothing.
//
// Its folder holds:
//
//	postgres/data  the database, which nothing here ever deletes
//	postgres.log   the log since the last start
//	gate.lock      held while a command starts, joins or leaves the server
//	users.lock     shared by the commands that use the server
//	server.lock    inherited by the server, so held for as long as any of it lives
//
// The kernel drops a lock when its holder dies. So, unlike a process id, a lock
// stays truthful after kill -9, a reboot or a copy of the folder.
package privatepg
