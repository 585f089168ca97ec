package provenance

import (
	"slices"
	"strings"
)

const (
	// maxTurn bounds the bytes of a turn or file that is read.
	maxTurn = 512 << 10
	// maxRequests bounds the requests that are kept of one turn, and maxRefusals its refusals.
	maxRequests = 1024
	maxRefusals = 4096
	// maxHearing bounds the bytes that they take, so that the cache can hold them.
	maxHearing = 2 << 20
)

// A hearing is what one turn or vetted file says. It is shared, and never changed.
type hearing struct {
	requests []request
	refusals []Wish
	// named holds, as refusals, all orders in it, even those that do not count. A "stop!" after it means these.
	named []Wish
	// objection is how far it takes back the turns before it.
	objection objection
	// isOnlyOrders says that all of it only adds to the work, so that earlier orders outlast it.
	isOnlyOrders bool
	// agrees says that it opens with a yes, and has no reservation.
	agrees bool
}

// unheard stands for a text that is past a bound, and so could refuse anything.
func unheard() *hearing { return &hearing{refusals: EveryWish(), named: EveryWish(), objection: halt} }

// A voice says whose words a place in a turn holds.
type voice uint8

const (
	own voice = iota
	// unsure follows a sentence that was not understood. Pointing at a place still counts there.
	unsure
	// pasted follows words that introduce a text.
	pasted
)

// A lead is a line that the lines below it complete.
type lead struct {
	// verb is that of "Run this:", and refusing what "Never run:" forbids.
	verb     []word
	refusing []Intent
	// mutes says that the lines below are examples, in a file.
	mutes bool
	// depth is set for a heading, which holds until the next one that is as high.
	depth int
	// isUsed says that something has followed it.
	isUsed bool
}

// A listener reads a text from its first sentence to its last.
type listener struct {
	grammar
	hearing
	// isFile says that all of the text is its author's, so that no sentence can introduce somebody else's.
	isFile bool
	voice  voice
	// awaitsBlock says that the text which was introduced ends with the code block below, if there is one.
	awaitsBlock, isInBlock bool
	lead, section          lead
	// orders can still be taken back, and so can pointers. commands count only if the turn holds nothing else.
	orders, pointers, commands []request
	hasProse                   bool
	// binds says that a sentence may bind an install that another one orders.
	binds bool
	// awaitsPlace says that the user's last sentence may be about a path or address below it.
	awaitsPlace bool
}

func (g grammar) hear(text string, isFile bool) *hearing {
	if len(text) > maxTurn {
		return unheard()
	}
	l := listener{grammar: g, isFile: isFile, awaitsPlace: true, hearing: hearing{isOnlyOrders: true}}
	sentences := sentencesOf(unwrap(text))
	for _, s := range sentences {
		l.read(s)
	}
	if !l.hasProse {
		l.orders = append(l.orders, l.commands...)
	}
	l.settle()
	if l.binds {
		l.requests = slices.DeleteFunc(l.requests, func(r request) bool { return r.Intent == Install })
	}
	l.agrees = len(sentences) > 0 && isAssent(sentences[0]) && l.isOnlyOrders && l.objection == noObjection

	l.refusals, l.named = sortedSet(l.refusals), sortedSet(l.named)
	if len(l.named) > maxRequests {
		l.named = EveryWish()
	}
	l.requests = l.requests[:min(len(l.requests), maxRequests)]
	if len(l.refusals) > maxRefusals || l.size() > maxHearing {
		return unheard()
	}
	return l.detached()
}

func sortedSet(wishes []Wish) []Wish {
	slices.SortFunc(wishes, compareWishes)
	return slices.Compact(wishes)
}

// detached returns a copy that keeps no part of the text in memory.
func (h hearing) detached() *hearing {
	h.requests, h.refusals, h.named = slices.Clone(h.requests), cloneWishes(h.refusals), cloneWishes(h.named)
	for i, r := range h.requests {
		h.requests[i].Object, h.requests[i].word = strings.Clone(r.Object), word{at: r.word.at}
	}
	return &h
}

func cloneWishes(wishes []Wish) (clones []Wish) {
	for _, wish := range wishes {
		clones = append(clones, Wish{Intent: wish.Intent, Object: strings.Clone(wish.Object)})
	}
	return clones
}

func (h *hearing) size() (bytes int) {
	const each = 96
	for _, r := range h.requests {
		bytes += each + len(r.Object)
	}
	for _, wish := range slices.Concat(h.refusals, h.named) {
		bytes += each + len(wish.Object)
	}
	return bytes
}

// isAssent knows "yes please" and "ok, install it", but not "ok, now fix the tests".
func isAssent(s sentence) bool {
	rest := assents.skip(courtesies.skip(assents.skip(s.words)))
	if len(rest) > 1 && (runVerbs.has(rest[0]) || installVerbs.has(rest[0])) && pronouns.has(rest[1]) {
		rest = rest[2:]
	}
	return assents.opening(s.words) > 0 && len(courtesies.skip(rest)) == 0 && s.mark() != '?'
}

func (l *listener) read(s sentence) {
	l.enter(s)
	if refusing := withIntents(l.lead.refusing, l.section.refusing); len(refusing) > 0 {
		refusals, _ := l.refusalsIn(s.words, refusing)
		l.refuse(refusals)
		return
	}
	if s.line == code {
		l.isInBlock = true
		l.readCode(s.words[0])
		return
	}
	if l.awaitsBlock && l.isInBlock {
		l.voice = own
	}
	l.awaitsBlock, l.isInBlock = false, false
	m := l.understand(s.words)
	isCompleted := len(l.lead.verb) > 0 && (m.form == command || m.form == unclear && len(m.refusals) == 0)
	if isCompleted {
		m = l.understand(slices.Concat(l.lead.verb, s.words))
	}
	l.refuse(m.refusals)
	l.name(m.orders)
	l.binds = l.binds || m.binds && l.voice != pasted && !l.isFile
	switch {
	case isOrderHeading(s) && l.voice == own:
	case l.isFile:
		l.readFileSentence(s, m)
	case s.line == quotation:
		l.hasProse, l.isOnlyOrders = true, false
	default:
		l.readTurnSentence(s, m)
	}
}

// enter ends the leads that do not reach a sentence.
func (l *listener) enter(s sentence) {
	if s.line == heading && s.opensBlock && s.depth <= l.section.depth {
		l.section = lead{}
	}
	if s.opensBlock && (s.line == heading || s.line == prose && l.lead.isUsed) {
		l.lead = lead{}
	}
	l.lead.isUsed = true
	if s.opensBlock && l.isFile && s.line != code {
		l.settle()
	}
}

// settle keeps the requests so far from being taken back.
func (l *listener) settle() {
	l.requests = append(append(l.requests, l.orders...), l.pointers...)
	l.orders, l.pointers = nil, nil
}

func (l *listener) refuse(refusals []request) {
	for _, r := range refusals {
		l.refusals = append(l.refusals, r.asRefusal())
	}
}

func (l *listener) name(orders []request) {
	for _, r := range orders {
		if r.Intent != Read {
			l.named = append(l.named, r.asRefusal())
		}
	}
}

func (l *listener) object(o objection) {
	l.objection = max(l.objection, o)
	if o >= holdBack {
		l.refuse(l.orders)
	}
	if o >= doubt {
		l.orders, l.commands = nil, nil
	}
	if o == halt {
		l.pointers = nil
	}
}

func (l *listener) readCode(line word) {
	words := wordsOf(strings.TrimLeft(line.text, "#/ "), line.at)
	if commandsNot.opening(words) > 0 {
		refusals, _ := l.refusalsIn(words, allIntents)
		l.refuse(refusals)
	}
	var orders []request
	if len(l.lead.verb) > 0 || isTypedCommand([]word{line}) {
		orders = l.understand(append(slices.Clone(l.lead.verb), line)).orders
	}
	l.name(orders)
	switch {
	case strings.HasPrefix(line.text, "#"):
		l.lead.mutes = l.lead.mutes || hasReservation(words)
	case l.voice != own || l.lead.mutes || l.section.mutes:
		l.hasProse, l.isOnlyOrders = true, false
	case l.lead.isOrder(), l.isFile:
		l.orders = append(l.orders, orders...)
	default:
		l.commands, l.hasProse = append(l.commands, orders...), l.hasProse || len(orders) == 0
	}
}

func (l *listener) readTurnSentence(s sentence, m meaning) {
	isPlaceAlone := len(s.words) == 1 && isPlace(s.words[0]) && m.form != command && len(m.orders) == 0
	if isPlaceAlone && l.awaitsPlace {
		l.pointers, l.hasProse = append(l.pointers, m.pointers...), true
		return
	}
	l.hasProse = l.hasProse || m.form > command || m.objection == halt
	l.isOnlyOrders = l.isOnlyOrders && onlyAdds(s, m)
	l.awaitsPlace = l.voice != pasted && m.objection < holdBack && m.form != prohibition && !doubtsReading(s.words)
	if l.voice == pasted {
		l.readPasted(s, m)
		return
	}
	below := leadOf(s, m)
	introduces := introducesText(s, m) && len(below.verb) == 0
	if introduces && s.mark() == ':' && m.objection == doubt {
		m.objection = noObjection
	} else if introduces && s.mark() != ':' {
		m.objection = max(m.objection, doubt)
	}
	l.object(m.objection)
	l.pointers = append(l.pointers, m.pointers...)
	switch {
	case l.voice != own, s.line == heading:
	case m.form == command && !l.lead.isOrder():
		l.commands = append(l.commands, m.orders...)
	default:
		l.orders = append(l.orders, m.orders...)
	}
	if len(below.verb)+len(below.refusing) > 0 {
		l.setLead(s, below)
	}
	switch {
	case introduces:
		verb, _ := m.last.verb()
		l.awaitsBlock = l.voice == own && m.form <= remark && !readVerbs[verb]
		l.voice = pasted
	case m.form == unclear && m.objection == halt:
		l.voice = pasted
	case !keepsVoice(s, m) && len(below.verb) == 0:
		l.voice = unsure
	}
}

// onlyAdds reports whether a sentence adds to the work. "Show me the diff" and "test first" put it off.
func onlyAdds(s sentence, m meaning) bool {
	putsOff := readVerbs[firstOf(afterOpening(s.words))] || slices.ContainsFunc(s.words, isFirst)
	return !putsOff && !m.binds && (m.form <= order || m.form == prohibition && m.isExact)
}

func isFirst(w word) bool { return w.lower == "first" || w.lower == "before" }

// readPasted heeds only what holds back, since the user may speak again below what they pasted.
func (l *listener) readPasted(s sentence, m meaning) {
	switch {
	case isHalt(s.words), warnings.anyOf(s.words) && m.form == unclear && demonstratives.anyOf(s.words):
		l.object(halt)
	case m.objection == holdBack, m.form == question, m.form == prohibition && m.objection == halt:
		l.object(doubt)
	}
	if below := leadOf(s, m); len(below.refusing) > 0 {
		l.setLead(s, below)
	}
}

func (l *listener) readFileSentence(s sentence, m meaning) {
	if m.objection >= holdBack && m.form != unclear || deferrals.anyOf(s.words) || warnings.anyOf(s.words) {
		l.object(m.objection)
	}
	if !l.lead.mutes && !l.section.mutes && s.line != quotation && s.line != heading {
		l.orders = append(l.orders, m.orders...)
		l.pointers = append(l.pointers, m.pointers...)
	}
	below := leadOf(s, m)
	isLead := s.mark() == ':' || s.line == heading
	below.mutes = isLead && len(below.verb) == 0 && (hasReservation(s.words) || illustrations.anyOf(s.words))
	below.mutes = below.mutes || slices.ContainsFunc(s.words, word.opensQuote)
	if below.mutes || len(below.verb)+len(below.refusing) > 0 {
		l.setLead(s, below)
	}
}

var illustrations = set("example examples sample says said reads wrote output prints deprecated old bad wrong")

func (l *listener) setLead(s sentence, below lead) {
	if s.line != heading {
		below.mutes = below.mutes || l.lead.mutes
		l.lead = below
	} else if l.section.depth == 0 && len(below.verb) == 0 {
		below.depth = s.depth
		l.section = below
	}
}

func (l lead) isOrder() bool { return len(l.verb) > 0 }

// leadOf returns what a sentence leaves for the lines below it to complete.
func leadOf(s sentence, m meaning) lead {
	words := m.last.words
	isOpen := s.mark() == ':' || s.endsLine && (s.mark() == 0 || listWords.anyOf(words)) && s.line != listItem
	if !isOpen || len(words) == 0 {
		return lead{}
	}
	if m.last.forbids() || warnings.anyOf(words) {
		if slices.ContainsFunc(words, word.isDistinctive) || s.mark() != ':' && m.objection == noObjection {
			return lead{}
		}
		_, refusing := grammar{}.refusalsIn(words, allIntents)
		return lead{refusing: refusing}
	}
	verb, isOrder := m.last.verb()
	takesList := runVerbs[verb] && verb != "use" || installVerbs[verb] || removeVerbs[verb] || verb == "update"
	if !isOrder || !takesList || m.form > statement || m.isGoverned || len(listWords.skip(words[1:])) > 0 {
		return lead{}
	}
	return lead{verb: []word{{text: verb, lower: verb, at: words[0].at}}}
}

// listWords stand for the lines below, as in "run the following commands".
var listWords = set("this these the following below command commands packages files folders please")

func isOrderHeading(s sentence) bool {
	words := courtesies.skip(politeOpenings.skip(courtesies.skip(s.words)))
	if len(words) == 2 && words[0].lower == "step" {
		words = words[:1]
	}
	isTitle := s.mark() == ':' || s.line == heading || s.mark() == 0 && len(words) > 0
	return isTitle && len(orderHeadings.skip(words)) == 0 && firstOf(words) != "my" && firstOf(words) != "the" &&
		!demonstratives[firstOf(words)]
}

// introducesText reports whether what follows a sentence may be a text that it is about.
func introducesText(s sentence, m meaning) bool {
	points := demonstratives.anyOf(s.words)
	isAboutText := textNouns.anyOf(s.words)
	isReport := reportingVerbs.anyOf(s.words)
	verb, _ := m.last.verb()
	switch {
	case slices.ContainsFunc(s.words, word.opensQuote):
		return true
	case textVerbs[firstOf(afterOpening(s.words))] && len(m.pointers) == 0:
		return true
	case s.mark() == ':':
		return points || isAboutText || isReport || m.form == question
	case m.form == question:
		return s.endsLine || points || isAboutText || isReport
	case m.form <= command, m.form == prohibition, m.form == order && finishingVerbs[verb] && !isReport:
		return false
	case m.form == order && s.line == listItem:
		return isReport
	case m.form == order && !s.endsLine:
		return isReport || points && (isAboutText || readVerbs[verb])
	}
	return isReport || isAboutText && (points || s.endsLine) || demonstratives.has(s.words[len(s.words)-1])
}

// finishingVerbs take "this" for the work, and never for a text.
var finishingVerbs = set("commit push merge install open run")

// keepsVoice reports whether an order after a sentence is still plainly the user's.
func keepsVoice(s sentence, m meaning) bool {
	verb, _ := m.last.verb()
	switch {
	case s.mark() == ':' && m.form == order:
		// "Prepare the release: bump zod."
		return taskVerbs[verb] && !readVerbs[verb] && !m.last.governs()
	case s.mark() == ':', s.line == heading, m.form > statement:
		return false
	case m.form == order && writeVerbs[verb] && procedures.anyOf(s.words):
		// The steps that follow may be those of the thing to write.
		return false
	case m.form == prohibition:
		return m.objection == noObjection
	case m.form == order && s.endsLine && s.line != listItem && !finishingVerbs[verb]:
		// "Summarize." and "Rewrite this politely." leave open what they mean.
		return !demonstratives.anyOf(s.words) && (!readVerbs[verb] && !proseVerbs[verb] || len(m.pointers) > 0)
	}
	return true
}

var (
	procedures = set("script job workflow pipeline steps hook runbook checklist section plan guide")
	proseVerbs = set("make rewrite shorten simplify improve tidy trim revise")
)

// hasReservation reports whether words hold a negation, a condition, a warning or a deferral.
func hasReservation(words []word) bool {
	whole := clause{words: words}
	return whole.forbids() || whole.isConditional() || warnings.anyOf(words) || deferrals.anyOf(words)
}
