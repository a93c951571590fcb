package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"weft/kernel/sdk"
)

const ephemeralPrefix = "ephemeral-"

// Ask shows form to the attached clients and waits for the first answer.
func (s *Session) Ask(ctx context.Context, form sdk.Form) (sdk.Answer, error) {
	answers := make(chan sdk.Answer, 1)
	var id string
	var parent *Session
	err := s.runSync(func() error {
		parent = s.parent
		if parent != nil {
			form.From, form.CallID = cmp.Or(form.From, s.childTitle, s.header.Agent, s.state.Title), ""
			return nil
		}
		if !s.isInteractive {
			return sdk.ErrNonInteractive
		}
		// An ephemeral question avoids creating a journal for an otherwise empty session.
		if s.journal == nil {
			id = ephemeralPrefix + rand.Text()
			s.publishFrame(sdk.Frame{Question: &sdk.Question{ID: id, Form: form}})
		} else {
			id = s.nextID()
			if err := s.appendFrames(sdk.Frame{Question: &sdk.Question{ID: id, Form: form}}); err != nil {
				return err
			}
		}
		s.answerChannels[id] = answers
		return nil
	})
	if err != nil {
		return sdk.Answer{}, err
	}
	if parent != nil {
		// A workflow runs concurrently with its parent, whose interrupt does not stop it, so Esc selects the deny
		// choice.
		denyIndex := slices.IndexFunc(form.Choices, func(c sdk.Choice) bool {
			return c.Kind == sdk.ChoiceDeny && c.Prompt == ""
		})
		if denyIndex >= 0 && s.header.Kind == sdk.KindWorkflow {
			form.Dismiss = cmp.Or(form.Dismiss, form.Choices[denyIndex].ID)
		}
		return s.askWithParent(ctx, parent, form)
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-s.done:
		return sdk.Answer{}, sdk.ErrClosed
	case <-ctx.Done():
		s.runAsync(func() { s.withdrawQuestion(id) })
		return sdk.Answer{}, ctx.Err()
	}
}

// askWithParent shows the question in both sessions, and takes the first answer.
func (s *Session) askWithParent(ctx context.Context, parent *Session, form sdk.Form) (sdk.Answer, error) {
	localAnswers, id := make(chan sdk.Answer, 1), ephemeralPrefix+rand.Text()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.runAsync(func() {
		s.answerChannels[id] = localAnswers
		s.publishFrame(sdk.Frame{Question: &sdk.Question{ID: id, Form: form}})
	})
	defer s.runAsync(func() { s.withdrawQuestion(id) })
	type result struct {
		answer sdk.Answer
		err    error
	}
	parentResults := make(chan result, 1)
	go func() {
		answer, err := parent.Ask(ctx, form)
		parentResults <- result{answer, err}
	}()
	select {
	case answer := <-localAnswers:
		return answer, nil
	case r := <-parentResults:
		return r.answer, r.err
	}
}

func (s *Session) withdrawQuestion(id string) {
	if _, open := s.answerChannels[id]; open {
		s.resolveQuestion(sdk.Answer{Question: id})
	}
}

// Answer resolves an open question.
func (s *Session) Answer(answer sdk.Answer) error {
	return s.runSync(func() error {
		i := slices.IndexFunc(s.state.Questions, func(q sdk.Question) bool { return q.ID == answer.Question })
		if i < 0 {
			return &sdk.Error{Code: sdk.ErrNotFound.Code, Message: "question " + answer.Question + " is no longer open"}
		}
		q := s.state.Questions[i]
		if answer.Choice != "" &&
			!slices.ContainsFunc(q.Choices, func(c sdk.Choice) bool { return c.ID == answer.Choice }) {
			return fmt.Errorf("%q is not one of the choices", answer.Choice)
		}
		answerChannel := s.answerChannels[q.ID]
		redacted := answer
		if q.Field != nil && q.Field.Secret {
			redacted.Text = ""
		}
		s.resolveQuestion(redacted)
		answerChannel <- answer
		return nil
	})
}

func (s *Session) resolveQuestion(answer sdk.Answer) {
	delete(s.answerChannels, answer.Question)
	if strings.HasPrefix(answer.Question, ephemeralPrefix) {
		s.publishFrame(sdk.Frame{Answer: &answer})
		return
	}
	s.appendOrBroadcast(sdk.Frame{Answer: &answer})
}
