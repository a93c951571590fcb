package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"weft/kernel/sdk"
	"weft/kernel/sdk/view"
)

const subcommandUsage = "providers | login PROVIDER | status [PROVIDER] | verify PROVIDER | logout PROVIDER"

func (p *Plugin) runAuthSubcommand(ctx context.Context, call sdk.SubcommandContext) error {
	verb, profile := "status", call.Flags.Get("profile")
	if len(call.Args) > 0 {
		verb = call.Args[0]
	}
	switch {
	case verb == "providers" && len(call.Args) == 1:
		return printTable(call.Out, p.buildProviderTable())
	case verb == "status" && len(call.Args) <= 1:
		return printStatus(call.Out, p.accounts.List(), profile)
	case len(call.Args) != 2 || !slices.Contains([]string{"login", "status", "verify", "logout"}, verb):
		return sdk.WithHint(errors.New("usage: weft auth "+subcommandUsage),
			"weft auth providers lists the providers and their methods")
	}
	account, err := p.findAccount(call.Args[1])
	if err != nil {
		return err
	}
	var message string
	switch verb {
	case "status":
		return printStatus(call.Out, []sdk.Account{account}, profile)
	case "login":
		ui := consolePrompter{in: call.In, out: call.Err}
		message, err = p.signIn(ctx, account, cmp.Or(call.Flags.Get("method"), ui.defaultMethod(account)), profile, ui)
	case "verify":
		message, err = p.verifyCredential(ctx, account, profile)
	case "logout":
		message, err = p.signOut(ctx, account, profile)
	}
	if err == nil {
		_, err = fmt.Fprintln(call.Out, view.StripControls(message))
	}
	return err
}

func (p *Plugin) verifyCredential(ctx context.Context, a sdk.Account, profile string) (string, error) {
	checked, err := p.accounts.Verify(ctx, a.Provider, profile)
	if !checked {
		return "A credential is stored, but " + a.Title + " has no way to check it.", err
	}
	return a.Title + " accepts the credential.", err
}

func (p *Plugin) buildProviderTable() view.Table {
	table := view.Table{Header: []string{"PROVIDER", "NAME", "METHODS", "STATUS"}}
	for _, a := range p.accounts.List() {
		table.Rows = append(table.Rows, []string{a.Provider, a.Title, strings.Join(methodIDs(a), ", "), describeStatus(a)})
	}
	return table
}

// printStatus prints the credentials of profile, or of every profile if profile is empty.
func printStatus(out io.Writer, accounts []sdk.Account, profile string) error {
	table := view.Table{Header: []string{"PROVIDER", "PROFILE", "METHOD", "STORED IN", "NOTE"}}
	for _, a := range accounts {
		for _, s := range a.Stored {
			if profile == "" || profile == s.Profile {
				table.Rows = append(table.Rows, []string{
					a.Provider, s.Profile, s.Method, describeStorage(s), describeCredential(a, s),
				})
			}
		}
		if a.EnvVar != "" {
			table.Rows = append(table.Rows, []string{a.Provider, "-", "environment", a.EnvVar})
		}
	}
	if len(table.Rows) > 0 {
		return printTable(out, table)
	}
	name := "PROVIDER"
	if len(accounts) == 1 {
		name = accounts[0].Provider
	}
	_, err := fmt.Fprintf(out, "Not signed in. To sign in: weft auth login %s\n", view.StripControls(name))
	return err
}

func describeCredential(a sdk.Account, s sdk.StoredCredential) string {
	var notes []string
	if s.Profile == a.Profile {
		notes = append(notes, "in use")
	}
	switch {
	case s.Expires.IsZero():
	case s.Expires.Before(time.Now()):
		notes = append(notes, "to be renewed")
	default:
		notes = append(notes, "valid until "+s.Expires.Local().Format("2006-01-02 15:04"))
	}
	return strings.Join(notes, ", ")
}

func printTable(out io.Writer, table view.Table) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{table.Header}, table.Rows...) {
		for i, cell := range row {
			row[i] = view.StripControls(cell)
		}
		if _, err := fmt.Fprintln(w, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return w.Flush()
}
