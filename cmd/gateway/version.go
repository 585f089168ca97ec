package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCommand struct{}

func (*versionCommand) Run(term *terminal) error {
	_, err := fmt.Fprintln(term.out, version())
	return err
}

// version gives what Go stamped into the binary: a tag, or a time and a commit.
func version() string {
	number := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		number = build.Main.Version
	}
	return fmt.Sprintf("Hearsay gateway %s %s %s/%s", number, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
