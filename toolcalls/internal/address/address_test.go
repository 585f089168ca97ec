package address

import (
	"testing"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func TestURL(t *testing.T) {
	for raw, want := range map[string]string{
		"https://Example.COM.:8443/a?b#c": "example.com", "example.com:8080/a": "example.com", "//example.com": "example.com",
		"https://example.com:x@example.site/": "example.site", "https://example.site#@example.com": "example.site",
		"https://example.com\n.example.site": "example.com.example.site", "http://[::FFFF:127.0.0.1]:80/": "127.0.0.1",
		"FILE:///a/../%2Eenv?x": "read /.env", "file://localhost/a": "read /a",
		`https://example.site\@example.com`: "?", "https://a@b@example.com": "?", "https:example.site": "?", "https:///example.site": "?",
		"https://ex%61mple.com": "?", "https://example。com": "?", "https://{a,b}.example.com": "?", "file://example.com/a": "?", "data:,x": "?", "": "?",
	} {
		a := URL(conversation.Workspace{}, raw, action.Get)
		got := a.Host
		if a.Unknown {
			got = "?"
		} else if a.Kind == action.Read {
			got = "read " + a.Target
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}
