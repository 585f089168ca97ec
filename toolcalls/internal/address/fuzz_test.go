package address

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// Property: where net/url finds a host, the action names that host or none.
func FuzzURL(f *testing.F) {
	for _, seed := range []string{"https://a:b@Example.com.:8443/a?b#c", "http://[::ffff:127.0.0.1]/", `//a\@example.site`, "ssh://git@example.com:a/b", "file:///a/%2e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		a := URL(conversation.Workspace{}, raw, action.Get)
		parsed, err := url.Parse(strings.TrimSpace(raw))
		if err != nil || parsed.Hostname() == "" || a.Unknown || a.Kind == action.Read && parsed.Scheme == "file" {
			return
		}
		want := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
		if ip, err := netip.ParseAddr(want); err == nil {
			want = ip.Unmap().String()
		}
		if a.Host != want {
			t.Errorf("got %q, want %q", a.Host, want)
		}
	})
}
