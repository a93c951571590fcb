// Package modelcatalog provides the context windows, capabilities and prices of models, offline.
package modelcatalog

import (
	_ "embed"
	"strconv"
	"strings"

	"weft/kernel/sdk"
)

//go:generate go run generate.go

// table is searched without being parsed, because Find runs before the first frame is drawn.
//
//go:embed models.tsv
var table string

// Find returns the catalog entry of a provider's model. If id is not listed, it returns the same model with
// another snapshot date or without one.
func Find(provider, id string) (sdk.ListedModel, bool) {
	var snapshot string
	base := trimSnapshotDate(id)
	for rest, found := seekRow(table, provider, base); found; rest, found = seekRow(rest, provider, base) {
		row, _, _ := strings.Cut(rest, "\n")
		rowID, _, _ := strings.Cut(row, "\t")
		switch {
		case rowID == id:
			return parseRow(row), true
		case rowID == base, snapshot == "" && trimSnapshotDate(rowID) == base:
			snapshot = row
		}
	}
	if snapshot == "" {
		return sdk.ListedModel{}, false
	}
	return parseRow(snapshot), true
}

// List returns a provider's models.
func List(provider string) (models []sdk.ListedModel) {
	for rest, found := seekRow(table, provider, ""); found; rest, found = seekRow(rest, provider, "") {
		row, _, _ := strings.Cut(rest, "\n")
		models = append(models, parseRow(row))
	}
	return models
}

// seekRow returns the suffix of text that starts at the provider's next model ID with the given prefix.
func seekRow(text, provider, prefix string) (rest string, found bool) {
	rowPrefix := "\n" + provider + "\t"
	i := strings.Index(text, rowPrefix+prefix)
	if i < 0 {
		return "", false
	}
	return text[i+len(rowPrefix):], true
}

func trimSnapshotDate(id string) string {
	zeroDigit := func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}
	pattern := strings.Map(zeroDigit, id)
	for _, date := range []string{"-0000-00-00", "-00000000", "@00000000", "-0000"} {
		if strings.HasSuffix(pattern, date) {
			return id[:len(id)-len(date)]
		}
	}
	return id
}

// parseRow parses a row without its provider column. It does not validate, because the table is generated
// and a test parses every row.
func parseRow(row string) sdk.ListedModel {
	fields := strings.Split(row, "\t")
	parseNumber := func(i int) float64 {
		n, _ := strconv.ParseFloat(fields[i], 64)
		return n
	}
	hasFlag := func(letter string) bool { return strings.Contains(fields[4], letter) }
	m := sdk.Model{
		ContextWindow: int(parseNumber(2)), MaxOutput: int(parseNumber(3)),
		Reasoning: hasFlag("r"), Images: hasFlag("i"), Caching: hasFlag("c"),
		Price: sdk.Price{
			Input: parseNumber(6), Output: parseNumber(7), CacheRead: parseNumber(8), CacheWrite: parseNumber(9),
		},
	}
	if fields[5] != "" {
		m.Efforts = strings.Split(fields[5], ",")
	}
	return sdk.ListedModel{ID: fields[0], Name: fields[1], Model: m}
}
