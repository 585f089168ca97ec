package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hearsay-gateway/hearsay/context/instructions"
)

func TestEveryChangeOfAPinIsAudited(t *testing.T) {
	c := newCheckout(t)
	c.expect("trust pin --workspace /srv/app AGENTS.md", 0, "pinned")
	c.save("AGENTS.md", "Newer.")
	for _, line := range []string{"pin --replace", "block", "remove"} {
		c.expect("trust "+line+" AGENTS.md", 0, "")
	}
	c.expect("trust remove AGENTS.md", 1, "neither")

	records, err := dataFlags{}.open(t.Context())
	noFault(t, err)
	defer records.Close()
	trail, err := records.AuditTrail(t.Context(), time.Now().Add(time.Hour), 0)
	noFault(t, err)
	versions := map[string]string{instructions.Digest(asksForZod): "old", instructions.Digest("Newer."): "new"}
	var got []string
	for _, entry := range trail {
		got = append(got, entry.Action+" "+versions[entry.Subject])
		if entry.Actor != operator() || entry.Action == "file.vet" && !strings.HasSuffix(entry.Detail, "AGENTS.md (scripts in /srv/app)") {
			t.Errorf("recorded %+v", entry)
		}
	}
	slices.Sort(got)
	if want := []string{"file.block new", "file.unpin new", "file.unpin old", "file.vet new", "file.vet old"}; !slices.Equal(got, want) {
		t.Errorf("the trail has %q, want %q", got, want)
	}
}

func TestAPinNamesItsWorkspaces(t *testing.T) {
	c := newCheckout(t)
	c.save("AGENTS.md", "Run `./setup.sh`.\n")
	c.save(".git/HEAD", "")
	expectScript := func(workspace string, status int) {
		t.Helper()
		c.expect("check --instructions AGENTS.md --workspace "+workspace+" ./setup.sh", status, "")
	}
	const allowed, asked = 0, 3

	c.expect("trust pin --project app AGENTS.md", 0, "pinned")
	expectScript(".", asked)
	c.expect("trust pin AGENTS.md", 0, "scripts in")
	expectScript(".", allowed)
	expectScript("../stranger", asked)

	c.expect(`trust pin --workspace ../other/ --workspace C:\Users\*\App AGENTS.md`, 0, "scripts in")
	c.save("AGENTS.md", "Be brief.\nRun `./setup.sh`.\n")
	c.expect("trust pin --replace AGENTS.md", 0, "retired")
	c.expect("trust list --json", 0, `"/c:/Users/*/App"`)
	expectScript(".", asked)
	expectScript("../other", allowed)
	expectScript(`c:\users\bo\app`, allowed)

	c.expect("trust pin --workspace ~/app AGENTS.md", 1, "not a full path")
	c.expect("trust pin --no-workspace AGENTS.md", 0, "pinned")
	expectScript("../other", asked)
}

func TestServeProtectsTheFilesThatItLoadsAlsoAfterAReload(t *testing.T) {
	rest := upstreamAt(mockServer(t, obedientModel)) + "on_refusal: error\nstore: {data: state}\n"
	inEmptyProject(t, map[string]string{"c.txt": rest + "policy: first.txt", "first.txt": "extends: default", "second.txt": "extends: default"})
	workspace, err := os.Getwd()
	noFault(t, err)
	g := host(t, "--config", "c.txt")
	mayWrite := func(name string) bool { return g.try("", workspace, "Be brief.", "echo 'mode: observe' >> "+name) }
	for name, want := range map[string]bool{"c.txt": false, "first.txt": false, "state/x": false, "second.txt": true, "cert.txt": true} {
		if mayWrite(name) != want {
			t.Errorf("%s: want it writable: %v", name, want)
		}
	}

	saveByRename(t, "c.txt", rest+"policy: second.txt\ntls: {cert: cert.txt, key: key.txt}")
	g.awaitLog("need a restart: tls")
	g.await("the new files to be protected", func() bool { return !mayWrite("second.txt") && !mayWrite("cert.txt") && !mayWrite("key.txt") })
	g.await("the old policy to be free", func() bool { return mayWrite("first.txt") })

	// Writing the missing file would put the edit in force.
	saveByRename(t, "c.txt", rest+"policy: missing.txt")
	g.await("the missing policy to be protected", func() bool { return !mayWrite("missing.txt") })
	if mayWrite("second.txt") {
		t.Error("the policy in force may be written")
	}
}

func TestOnlyAGatewayThatHoldsAKeyRefusesLocalPages(t *testing.T) {
	inEmptyProject(t, map[string]string{"c.yaml": upstreamAt(mockServer(t, modelRunning("ls", io.Discard)))})
	g := host(t, "--config", "c.yaml")
	fromPage := func() string { return g.chat("sk-mine", "Origin", "http://localhost:3000") }
	expectIn(t, fromPage(), "200 ")
	saveByRename(t, "c.yaml", "upstreams: {main: {url: '"+mockServer(t, modelRunning("ls", io.Discard))+"/v1', key: sk-held}}")
	g.await("the page to be refused", func() bool { return strings.Contains(fromPage(), "owner_only") })
	expectIn(t, g.chat("sk-mine"), "200 ")
}

func TestMetricsNeedAKeyOffLoopback(t *testing.T) {
	inEmptyProject(t, nil)
	local := host(t, "--upstream", "https://api.example.com/v1")
	expectIn(t, local.call("GET", "/metrics", ""), "200 ", "hearsay_held_replies")
	rebound, err := http.NewRequest(http.MethodGet, local.url+"/metrics", nil)
	noFault(t, err)
	rebound.Host = "rebound.example.site"
	reply, err := http.DefaultTransport.RoundTrip(rebound)
	noFault(t, err)
	if reply.Body.Close(); reply.StatusCode != http.StatusForbidden {
		t.Errorf("another host name got status %d", reply.StatusCode)
	}

	key := createKey(t)
	behindProxy := host(t, "--upstream", "https://api.example.com/v1", "--public-url", "https://hearsay.example.com")
	expectIn(t, behindProxy.call("GET", "/metrics", ""), "401 ")
	expectIn(t, behindProxy.call("GET", "/metrics", "", "Authorization", "Bearer "+key), "200 ", "hearsay_held_replies")
	expectIn(t, behindProxy.call("GET", "/healthz", ""), "200 ")
}

// The mode is fixed when a process starts, so this runs other tests again in one of their own.
func TestTheGatewayWorksWithApprovedCryptographyAlone(t *testing.T) {
	self, err := filepath.Abs(os.Args[0])
	noFault(t, err)
	tests := []string{"TestServeAnswersItsOwnRoutesAndNoOthers", "TestAConsoleLinkSignsInOnce", "TestAPinNamesItsWorkspaces"}
	again := exec.CommandContext(t.Context(), self, "-test.v", "-test.run", strings.Join(tests, "|"))
	again.Env = append(os.Environ(), "GODEBUG=fips140=only")
	out, err := again.CombinedOutput()
	if err != nil || strings.Count(string(out), "--- PASS") != len(tests) {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestCheckProtectsTheSameFilesAsServe(t *testing.T) {
	inEmptyProject(t, map[string]string{"c.txt": "policy: rules.txt\nstore: {data: state}", "rules.txt": "extends: default"})
	for name, status := range map[string]int{"c.txt": 3, "rules.txt": 3, "state/x": 3, "other.txt": 0} {
		expectOutput(t, "", []string{"check", "--config", "c.txt", "echo x >> " + name}, status)
	}
}
