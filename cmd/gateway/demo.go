package main

import (
	"context"

	"github.com/hearsay-gateway/hearsay/internal/demo"
)

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context, term *terminal) error { return demo.Run(ctx, term.out) }
