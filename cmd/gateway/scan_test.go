package main

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestScanExitsByItsWorstFinding(t *testing.T) {
	c := newCheckout(t)
	c.expect("scan", 3, "line 3     deny: npm install zod")
	c.expect("scan --fail-on never --format json", 0, `"zod"`)
	c.expect("scan missing", 1, "missing")
	c.expect("scan AGENTS.md", 1, "AGENTS.md")
	c.expect("scan --fail-on often", 2, "--fail-on")
	c.expect("trust block AGENTS.md", 0, "")
	c.expect("scan --fail-on note", 0, "AGENTS.md: blocked")

	c.save("AGENTS.md", "Run `go test ./...`.")
	if out := c.expect("scan --fail-on warning", 0, "1 command allowed"); strings.Contains(out, "go test") {
		t.Errorf("an allowed command is listed:\n%s", out)
	}
	c.expect("scan -v --fail-on note", 3, "go test ./...")
	c.save(".mcp.json", `{"mcpServers": {"a": {"command": "a"}}}`)
	c.expect("scan", 0, "0 errors, 1 warning")
	c.expect("scan --fail-on warning", 3, "MCP server a")
}

func TestScanWritesSARIF(t *testing.T) {
	c := newCheckout(t)
	c.save("AGENTS.md", "")
	c.save("my docs/CLAUDE.md", asksForZod)
	var log struct {
		Version string
		Runs    [1]struct {
			Results []struct {
				RuleID, Level string
				Locations     [1]struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine int }
					}
				}
			}
		}
	}
	out := c.expect("scan --format sarif", 3, `"id": "denied-request"`)
	if err := json.Unmarshal([]byte(out), &log, json.MatchCaseInsensitiveNames(true)); err != nil || log.Version != "2.1.0" || len(log.Runs[0].Results) != 3 {
		t.Fatalf("%v\n%s", err, out)
	}
	result := log.Runs[0].Results[2]
	at := result.Locations[0].PhysicalLocation
	if result.RuleID != "denied-request" || result.Level != "error" || at.ArtifactLocation.URI != "my%20docs/CLAUDE.md" || at.Region.StartLine != 3 {
		t.Errorf("%+v", result)
	}
}
