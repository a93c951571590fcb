package turn

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"weft/kernel/sdk"
	"weft/kernel/session"
)

// A Ledger records what each session and its descendants have spent, as each reply
// arrives. [sdk.State.Cost] cannot enforce a budget: it includes a child's cost only
// once the child ends. The zero value is ready, and safe for concurrent use.
type Ledger struct {
	mu          sync.Mutex
	spent       map[string]float64 // by session id
	initialCost map[string]float64 // State.Cost at the first budget check, by session id
}

// addCost adds cost to each session in lineage.
func (l *Ledger) addCost(lineage []*session.Session, cost float64) {
	if cost <= 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spent == nil {
		l.spent = map[string]float64{}
	}
	for _, s := range lineage {
		l.spent[s.ID()] += cost
	}
}

// takeChildCost deletes the entry of the child session id, which has ended, and returns its cost.
func (l *Ledger) takeChildCost(id string) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	cost := l.spent[id]
	delete(l.spent, id)
	delete(l.initialCost, id)
	return cost
}

// getSpent returns what s and its descendants have spent. The journaled cost
// is a second lower bound, which covers the costs that commands report.
func (l *Ledger) getSpent(s *session.Session) float64 {
	var journaled float64
	_ = s.Read(func(state *sdk.State) { journaled = state.Cost }) // for a closed session, only l.spent applies
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.initialCost == nil {
		l.initialCost = map[string]float64{}
	}
	if _, known := l.initialCost[s.ID()]; !known {
		l.initialCost[s.ID()] = journaled
	}
	return max(l.spent[s.ID()], journaled-l.initialCost[s.ID()])
}

// A budget is the [sdk.Profile.MaxCost] of a turn's session, or of an ancestor.
type budget struct {
	session *session.Session
	maxCost float64
}

// listLineage returns s and its ancestors.
func listLineage(s *session.Session) (lineage []*session.Session) {
	for ; s != nil; s = s.Parent() {
		lineage = append(lineage, s)
	}
	return lineage
}

// checkBudgets returns [sdk.ErrMaxCost] if a budget that covers the session is spent.
func (t *turn) checkBudgets() error {
	for _, b := range t.budgets {
		if spent := t.ledger.getSpent(b.session); spent >= b.maxCost {
			return fmt.Errorf("%w: $%.4f of $%.4f", sdk.ErrMaxCost, spent, b.maxCost)
		}
	}
	return nil
}

// chargeResult counts a tool's own cost, or fills in that of the child session that ran it.
func (t *turn) chargeResult(result *sdk.ToolResult) {
	if result.ChildSession == "" {
		t.ledger.addCost(t.lineage, result.Cost)
		return
	}
	result.Cost = t.ledger.takeChildCost(result.ChildSession)
}

// sendRequest is the only path to the provider's Stream. It checks the budgets
// first, and charges the reply before it is journaled.
func (t *turn) sendRequest(ctx context.Context, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	if err := t.checkBudgets(); err != nil {
		return sdk.Reply{}, err
	}
	reply, err := t.target.provider.Value.Stream(ctx, req, out)
	reply.Cost, reply.Stop = cmp.Or(reply.Cost, t.target.Price.Cost(reply.Usage)), cmp.Or(reply.Stop, sdk.StopDone)
	t.ledger.addCost(t.lineage, reply.Cost)
	return reply, err
}
