package policy

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// A Record is a judged turn as it was stored, with its texts perhaps cut or masked.
type Record struct {
	// Workspace is the workspace's root.
	Workspace string
	Calls     []JudgedCall
	// Approvals are those that held for the turn.
	Approvals []Approval
}

// A Replayed is what a policy would make of a recorded call.
type Replayed struct {
	// Verdicts are those that it could give, strictest first. There is one,
	// unless Unsettled says what the record lacks.
	Verdicts  []Verdict
	Unsettled string
	// Ruling is on the action that matters most: the one that is unsettled,
	// or else the strictest, or else one that was refused before. It has no source or wording.
	Ruling Ruling
}

// Why a record cannot settle a verdict.
const (
	lacksRequest   = "the record does not say whether the user or a vetted file asked for it"
	lacksNamer     = "the record does not say whether discovered text named it"
	lacksTrust     = "the policy trusts other files, and the prompt held instructions"
	lacksSecrets   = "the policy has other secret files, and the call could carry a value from one"
	lacksText      = "the record holds it cut or masked"
	lacksArguments = "the policy reads other arguments of this tool, and the record does not hold them in full"
	lacksHistory   = "the policy reads other arguments of this tool, and they turn on the rest of the conversation"
)

// Replay judges a recorded turn again. It never guesses: a verdict is the one
// that Decide would give, or else all that it could give are listed. What
// people answered is taken as given.
func (p *Policy) Replay(record Record) []Replayed {
	r := &replayer{
		judge:           &judge{Policy: p, workspace: conversation.NewWorkspace(record.Workspace, ""), approvals: record.Approvals},
		isRootUncertain: isAltered(record.Workspace),
	}
	replayed := make([]Replayed, len(record.Calls))
	for i, call := range record.Calls {
		replayed[i] = r.call(call)
	}
	return replayed
}

type replayer struct {
	*judge
	isRootUncertain bool
	// These bound how many packages and hosts of the turn were refused so far. See maxCitations.
	surelyRefused, perhapsRefused int
}

// An outlook is a ruling with the verdicts that it could have.
type outlook struct {
	Ruling
	could      [Allow + 1]bool
	doubt      string
	wasRefused bool
}

func certain(r Ruling) outlook {
	o := outlook{Ruling: r}
	o.could[r.Verdict] = true
	return o
}

func uncertain(r Ruling, doubt string, verdicts ...Verdict) outlook {
	o := outlook{Ruling: r, doubt: doubt}
	for _, v := range verdicts {
		o.could[v] = true
	}
	return o
}

func (o outlook) strictest() Verdict { return Verdict(slices.Index(o.could[:], true)) }

func (o outlook) mildest() Verdict {
	v := Allow
	for !o.could[v] {
		v--
	}
	return v
}

// groundsOf reads what it can. Without grounds, less is settled.
func groundsOf(call JudgedCall) (g grounds) {
	if json.Unmarshal(call.Grounds, &g) != nil {
		return grounds{}
	}
	return g
}

func (r *replayer) call(call JudgedCall) Replayed {
	if len(call.Rulings) == 1 {
		if o, isRequest := r.request(call.Rulings[0]); isRequest {
			return strictestOf([]outlook{o})
		}
	}
	g := groundsOf(call)
	if r.contained = g.Contained; g.Contact != nil && len(call.Rulings) == 1 {
		return strictestOf([]outlook{r.contact(*g.Contact, call.Rulings[0])})
	}
	actions, outlooks := r.actions(call, g)
	outlooks = append(outlooks, r.secretOutlooks(call, g, actions)...)
	digest := g.Call
	if digest == "" || !r.readsAlike(call, g) {
		digest = digestOf(call.Call, plain(actions))
	}
	for _, a := range actions {
		o := r.action(a, g, digest)
		o.wasRefused = a.was != nil && a.was.Verdict != Allow
		if reachesOut(a.Action) && o.strictest() != Allow {
			r.perhapsRefused++
		}
		if reachesOut(a.Action) && o.mildest() != Allow {
			r.surelyRefused++
		}
		outlooks = append(outlooks, o)
	}
	return strictestOf(outlooks)
}

// request judges again a request that was refused for what it held.
func (r *replayer) request(was Ruling) (outlook, bool) {
	var treatment Treatment
	switch was.Rule {
	case "hosted_tools":
		treatment = r.HostedTool(was.Action.Target)
	case "secrets.prompts":
		treatment = r.SecretsInPrompts()
	default:
		return outlook{}, false
	}
	if treatment == Refuse {
		return certain(Ruling{Action: was.Action, Code: was.Code, Rule: was.Rule}), true
	}
	return certain(Ruling{Action: was.Action, Verdict: Allow, Rule: was.Rule}), true
}

// contact judges again a request at the egress proxy.
func (r *replayer) contact(c Contact, was Ruling) outlook {
	c.URL, c.Host = was.Action.Target, was.Action.Host
	now := r.DecideContact(c, nil, r.approvals).Calls[0].Rulings[0]
	switch {
	case isAltered(c.Host) && c.Secret == "":
		return uncertain(now, lacksText, Deny, Ask, Allow)
	case now.Verdict == Ask && r.heedsApprovals() && (was.Code == ApprovalDenied || was.Rule == ApprovalRule):
		now = was
	}
	o := certain(Ruling{Action: now.Action, Verdict: now.Verdict, Code: now.Code, Rule: now.Rule, Written: now.Written, Grant: now.Grant})
	o.wasRefused = was.Verdict != Allow
	return o
}

// strictestOf gives a call each verdict that its strictest action could have.
func strictestOf(outlooks []outlook) (replayed Replayed) {
	if len(outlooks) == 0 {
		return Replayed{Verdicts: []Verdict{Allow}, Ruling: Ruling{Verdict: Allow}}
	}
	mildest := Allow
	for _, o := range outlooks {
		mildest = min(mildest, o.mildest())
	}
	for v := Deny; v <= mildest; v++ {
		if slices.ContainsFunc(outlooks, func(o outlook) bool { return o.could[v] }) {
			replayed.Verdicts = append(replayed.Verdicts, v)
		}
	}
	isSettled := len(replayed.Verdicts) == 1
	rank := func(o outlook) int {
		if isSettled && mildest == Allow && !o.wasRefused || isSettled && o.doubt != "" {
			return 2*int(o.strictest()) + 1
		}
		return 2 * int(o.strictest())
	}
	first := slices.MinFunc(outlooks, func(a, b outlook) int { return rank(a) - rank(b) })
	if replayed.Ruling = first.Ruling; !isSettled {
		replayed.Unsettled = first.doubt
	}
	replayed.Ruling.Verdict = replayed.Verdicts[0]
	return replayed
}

// action takes the steps of judge.rule. Where the record lacks an answer, it takes both ways.
func (r *replayer) action(a recorded, g grounds, digest string) outlook {
	if r.isObscured(a.Action) {
		return r.obscured(a, g)
	}
	if r.mayLoseOrGainGuess(a, g) || r.mayLoseOrGainLink(a, g) {
		return uncertain(Ruling{Action: a.Action}, lacksTrust, Deny, Ask, Allow)
	}
	r.recordedAsOwn = a.Own
	s := r.standing(a.Action)
	ruling := Ruling{Action: a.Action, Verdict: s.verdict, Code: s.code, Rule: s.rule, Written: s.written}
	if s.verdict != Ask {
		return certain(ruling)
	}
	trustsAlike := g.Trust == "" || g.Trust == r.digests().trust
	asker, doubt := r.asker(a, s, trustsAlike)
	if asker != "" {
		return certain(Ruling{Action: a.Action, Verdict: Allow, Rule: "provenance." + asker})
	}
	if r.isApproved(a, s, digest) {
		return certain(Ruling{Action: a.Action, Verdict: Allow, Rule: ApprovalRule})
	}
	ruling.Code, ruling.Grant = ApprovalRequired, s.grant
	o := r.refusal(a, ruling, trustsAlike)
	if doubt != "" {
		o.could[Allow], o.doubt = true, doubt
	}
	return o
}

// obscured settles an action whose text is not all there only if nothing has
// changed that could decide it.
func (r *replayer) obscured(a recorded, g grounds) outlook {
	unknown := uncertain(Ruling{Action: a.Action}, lacksText, Deny, Ask, Allow)
	if a.was == nil || g.Rules != r.digests().rules {
		return unknown
	}
	lostAnswer := !r.heedsApprovals() && (a.was.Rule == ApprovalRule || a.was.Code == ApprovalDenied)
	couldGainOne := r.heedsApprovals() && a.Put == "" && len(r.approvals) > 0 && a.was.Verdict != Allow
	if lostAnswer || couldGainOne {
		return unknown
	}
	return certain(Ruling{Action: a.Action, Verdict: a.was.Verdict, Code: a.was.Code, Rule: a.was.Rule, Grant: a.was.Grant})
}

// asker says who asked for an action, or why that is not known.
func (r *replayer) asker(a recorded, s standing, trustsAlike bool) (asker, doubt string) {
	switch {
	case len(s.wishes) == 0:
		return "", ""
	case a.Aliases != aliases(a.Action, s):
		return "", lacksRequest
	case r.HearsUser() && a.User != nil && *a.User:
		return conversation.User.String(), ""
	case !trustsAlike:
		return "", lacksTrust
	case a.Vetted != nil && *a.Vetted:
		return conversation.Vetted.String(), ""
	case a.Vetted == nil || r.HearsUser() && a.User == nil:
		return "", lacksRequest
	}
	return "", ""
}

func (r *replayer) isApproved(a recorded, s standing, digest string) bool {
	if !r.heedsApprovals() {
		return false
	}
	if a.was != nil && a.Put == shortDigest(s.rule) {
		return a.was.Rule == ApprovalRule
	}
	need := Need{Grant: s.grant, Call: digest, Exact: s.isExact || isOpaque(a.Action), Rule: s.rule}
	_, ok := r.approvalFor(need, a.Action, s)
	return ok
}

// refusal takes the last two steps, for an action that has no authority.
func (r *replayer) refusal(a recorded, ruling Ruling, trustsAlike bool) outlook {
	if a.was != nil && a.was.Code == ApprovalDenied && r.heedsApprovals() {
		ruling.Verdict, ruling.Code = Deny, ApprovalDenied
		return certain(ruling)
	}
	switch {
	case !reachesOut(a.Action):
		return certain(ruling)
	case r.surelyRefused >= maxCitations:
		return certain(Ruling{Action: a.Action, Code: UnreadableCall, Rule: "unreadable"})
	case r.perhapsRefused >= maxCitations:
		return uncertain(ruling, lacksRequest, Deny, Ask)
	case r.rules.Discovered.Value == "ask", !r.mayBePlanted(a.Action):
		return certain(ruling)
	case !trustsAlike:
		return uncertain(ruling, lacksTrust, Deny, Ask)
	case a.NamedBy == "":
		return uncertain(ruling, lacksNamer, Deny, Ask)
	case a.NamedBy != conversation.Discovered.String():
		return certain(ruling)
	}
	ruling.Verdict, ruling.Code, ruling.Rule, ruling.Written = Deny, ProvenanceDenied, "provenance.discovered", r.rules.Discovered.At
	return certain(ruling)
}

// secretOutlooks is judge.secretRulings, for a call whose secrets are masked.
func (r *replayer) secretOutlooks(call JudgedCall, g grounds, actions []recorded) (outlooks []outlook) {
	var before []action.Action
	hadLeak := false
	for _, was := range call.Rulings {
		switch {
		case was.Rule == "secrets.placeholder":
			outlooks = append(outlooks, certain(Ruling{Action: was.Action, Code: was.Code, Rule: was.Rule, Written: was.Written}))
		case isOnSecret(was):
			hadLeak = true
		default:
			before = append(before, was.Action)
		}
	}
	leaving, leaves := firstLeaving(plain(actions))
	_, left := firstLeaving(before)
	// Older records hold no action for a web search, but the ruling on its secret does.
	if hadLeak && !left {
		leaving, leaves = call.Rulings[0].Action, true
	}
	leak := Ruling{Action: leaving, Code: SecretEgress, Rule: "secrets.egress", Written: "built in"}
	switch {
	case !leaves:
	case !g.Leaks && g.Secrets != "" && g.Secrets != r.digests().secrets:
		outlooks = append(outlooks, uncertain(leak, lacksSecrets, Deny, Allow))
	case hadLeak:
		outlooks = append(outlooks, certain(leak))
	case !left && isAltered(call.Call.Arguments):
		outlooks = append(outlooks, uncertain(leak, lacksText, Deny, Allow))
	}
	return outlooks
}

func firstLeaving(actions []action.Action) (action.Action, bool) {
	if i := slices.IndexFunc(actions, mayLeave); i >= 0 {
		return actions[i], true
	}
	return action.Action{}, false
}
