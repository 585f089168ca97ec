package main

import (
	"strings"
	"testing"
)

func TestKeysAreCreatedListedAndRevoked(t *testing.T) {
	inEmptyProject(t, map[string]string{"c.yaml": `
upstreams: {a: {url: "https://api.example.com/v1", key: "${NOT_SET_HERE}"}}
policy: team
policies: {team: strict}
limits: {rate: 30, budget: 2M, budget_period: day, key_lifetime: 7d}
store: {data: records}`})
	t.Setenv("HEARSAY_CONFIG", "c.yaml")
	command := func(args string, status int, wants ...string) string {
		t.Helper()
		return expectOutput(t, "", strings.Fields(args), status, wants...)
	}
	command("keys list", exitFailure, "no records")
	usual := createKey(t, "--policy", "team", "--note", "laptop\x1b[2J")
	free := createKey(t, "--rate", "0", "--budget", "0", "--expires", "never")
	usualID, freeID := strings.Split(usual, "_")[1], strings.Split(free, "_")[1]
	listed := command("keys list", 0, usualID, "team", "30/min", "0 of 2,000,000 (day)", "0 (month)", `laptop\x1b[2J`)
	if strings.Contains(listed, usual) {
		t.Error("the list shows a key")
	}
	lines := strings.Split(command("keys list --json --data records", 0), "\n")
	expectIn(t, lines[0], `"expires":`)
	if strings.Contains(lines[1], "expires") || strings.Contains(lines[1], "rate") || strings.Contains(lines[1], "budget") {
		t.Errorf("a key without limits: %s", lines[1])
	}

	command("keys revoke "+usualID+" nobody", exitFailure, "revoked "+usualID, "no key has the id nobody")
	if listed = command("keys list", 0, freeID); strings.Contains(listed, usualID) {
		t.Errorf("a revoked key is listed:\n%s", listed)
	}
	command("keys list --all", 0, usualID, "revoked")

	for args, want := range map[string]string{
		"--policy taem": "there are: default, headless, strict, team", "--expires 30": "with its unit", "--rate=-1": "whole number",
		"--budget 0 --period day": "needs a --budget", "--period week": "day, month, total", "--owner=\u202eana": "visible",
	} {
		command("keys create --owner bo "+args, exitFailure, want)
	}
	command("keys create --owner bo --data mistyped", 0, "for bo, in mistyped.")
	command("decisions", 0)
	command("check ls", 3, "policy strict@")
	command("check --policy default ls", 0)
}
