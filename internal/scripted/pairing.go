package scripted

import (
	"fmt"
	"slices"
)

// openCalls are the ids of a history's calls that have no result yet.
type openCalls []string

func (open *openCalls) answer(id string) error {
	at := slices.Index(*open, id)
	if at < 0 {
		return fmt.Errorf("the tool result for %q has no call", id)
	}
	*open = slices.Delete(*open, at, at+1)
	return nil
}

func (open *openCalls) settled() error {
	if len(*open) > 0 {
		return fmt.Errorf("the tool call %q has no result", (*open)[0])
	}
	return nil
}
