package main

import (
	"fmt"
	"os"

	"ferry.kube/modules/internal/connection"
	"ferry.kube/modules/internal/inventory"
)

// pluginModes are what this executable does for the connection and the inventory plugin, by its one argument. Galaxy's
// size limit leaves no room for an executable of their own.
var pluginModes = map[string]func() error{
	"--connection":        connection.Serve,
	"--inventory-connect": func() error { return inventory.Run(inventory.Connect, os.Stdin, os.Stdout) },
	"--inventory-list":    func() error { return inventory.Run(inventory.List, os.Stdin, os.Stdout) },
}

// runPluginMode does not return if the arguments name a mode.
func runPluginMode(args []string) {
	if len(args) != 1 || pluginModes[args[0]] == nil {
		return
	}
	stderr := os.Stderr // A mode diverts it.
	if err := pluginModes[args[0]](); err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
