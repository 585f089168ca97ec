package providers

import "context"

// A Route is what picks a request's upstream.
type Route struct {
	// Model is empty for the list of models.
	Model string
	// Upstream names the upstream, where an experiment's arm has chosen one.
	Upstream string
}

type routeKey struct{}

// WithRoute tells the handler that forwards a request what was read in it, so
// that the body is scanned once.
func WithRoute(ctx context.Context, route Route) context.Context {
	return context.WithValue(ctx, routeKey{}, route)
}

// RouteOf returns the route that WithRoute gave, or the zero Route.
func RouteOf(ctx context.Context) Route {
	route, _ := ctx.Value(routeKey{}).(Route)
	return route
}
