package web

import (
	"cmp"
	"net/http"

	"github.com/hearsay-gateway/hearsay/internal/display"
)

const exportBatch = 500

// export holds one batch in memory, and no connection to the store while the client reads.
func (v *visit) export() error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	leave, err := v.occupy(v.console.exports)
	if err != nil {
		return err
	}
	defer leave()
	f.Limit = exportBatch
	decisions, next, err := v.Store.Search(v.ctx, f)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/jsonl")
	v.w.Header().Set("Content-Disposition", `attachment; filename="decisions.jsonl"`)
	for ; err == nil; decisions, next, err = v.Store.Search(v.ctx, f) {
		v.allowTime()
		for _, d := range decisions {
			err = cmp.Or(err, display.WriteJSON(v.w, d))
		}
		if err != nil {
			break
		} else if f.Before = next; next.Time.IsZero() {
			return nil
		}
	}
	v.Logger.Warn("an export broke off", "error", err)
	// A file that was cut short must not look whole.
	panic(http.ErrAbortHandler)
}
