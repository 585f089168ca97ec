package middleware

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// loopbackOnly refuses a request from another machine, and one that a web page
// could have caused: for another host name, as after DNS rebinding, or from
// another origin. A local model may ask for no credentials.
func loopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, err := url.Parse(r.Header.Get("Origin"))
		fromPage := err != nil || origin.Path == "null" || strings.HasPrefix(origin.Scheme, "http") && !isLoopback(origin.Hostname())
		if fromPage || !isLoopback(hostOf(r.Host)) || !isLoopback(hostOf(r.RemoteAddr)) {
			writeProblem(w, dialectOf(r), *badRequest(http.StatusForbidden, "loopback_only",
				"This gateway serves its own machine only. Call it as 127.0.0.1 or localhost, and not from a web page."))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	// Docker Desktop gives containers this name for the machine's loopback.
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost") || host == "host.docker.internal"
}

func hostOf(address string) string { return (&url.URL{Host: address}).Hostname() }
