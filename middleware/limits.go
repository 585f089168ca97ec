package middleware

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/hearsay-gateway/hearsay/internal/store"
	"github.com/hearsay-gateway/hearsay/providers"
)

// limits holds each key to its rate on this replica, and to its budget on all.
type limits struct {
	rates *lru.Cache[string, *rate.Limiter]
}

const budgetSpent = "budget_spent"

var budgetRenewal = map[store.Period]string{store.PerDay: " a day", store.PerMonth: " a month"}

func (l limits) admit(key store.Key, header http.Header) *providers.Problem {
	if key.Budget > 0 && key.Tokens >= key.Budget {
		return &providers.Problem{
			// Agents retry a 429, and waiting does not refill a budget.
			Status: http.StatusPaymentRequired, Type: "billing_error", Code: budgetSpent,
			Message: inert(fmt.Sprintf("This key has spent its budget of %s tokens%s.", humanize.Comma(key.Budget), budgetRenewal[key.Period])),
		}
	}
	if key.Rate <= 0 {
		return nil
	}
	limiter, known := l.rates.Get(key.ID)
	if !known {
		limiter = rate.NewLimiter(rate.Limit(float64(key.Rate)/60), int(min(key.Rate, math.MaxInt32)))
		if earlier, raced, _ := l.rates.PeekOrAdd(key.ID, limiter); raced {
			limiter = earlier
		}
	}
	if limiter.Allow() {
		return nil
	}
	header.Set("Retry-After", strconv.Itoa(int(math.Ceil((1-limiter.Tokens())/float64(limiter.Limit())))))
	return &providers.Problem{
		Status: http.StatusTooManyRequests, Type: "rate_limit_error", Code: "rate_limit_exceeded",
		Message: fmt.Sprintf("This key may make %d requests a minute.", key.Rate),
	}
}

// bytesPerToken estimates what the upstream does not report, so that a client
// cannot spend unseen by leaving early or by not asking for usage.
const bytesPerToken = 4

func (x *exchange) countAttempt(turn providers.Turn, a *attempt) {
	if a.status/100 != 2 {
		return
	}
	usage := turn.Usage
	if usage.Input == 0 {
		usage.Input = x.body.Len() / bytesPerToken
	}
	if usage.Output == 0 {
		usage.Output = len(turn.Text) / bytesPerToken
		for _, call := range turn.Calls {
			usage.Output += len(call.Arguments) / bytesPerToken
		}
	}
	// Of a stream that was cut short, each write held a token at least.
	if usage.Output == 0 {
		usage.Output = a.writes
	}
	x.usage.Input, x.usage.Output = x.usage.Input+max(usage.Input, 0), x.usage.Output+max(usage.Output, 0)
}

func (x *exchange) count(usage providers.Usage) {
	if x.key.ID != localKey.ID {
		x.later.AddUsage(x.key.ID, time.Now(), usage.Input, usage.Output)
	}
}
