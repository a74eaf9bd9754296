package provenance

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

//go:embed names.json
var namesJSON []byte

// A vocabulary is what is known about the words in models' names.
type vocabulary struct {
	// Families lists, for each maker, the words that open its models' names.
	Families map[string][]string
	// Hosts are words that gateways put around a name.
	Hosts    []string
	Synonyms map[string]string
	// Implied gives the word that a short alias leaves out.
	Implied map[string]string
	// Decorations are words that do not make another model.
	Decorations []string
}

var known = sync.OnceValue(func() (v vocabulary) {
	if err := json.Unmarshal(namesJSON, &v); err != nil {
		panic("provenance: names.json: " + err.Error())
	}
	return v
})

// Family returns the maker of the named model, such as "anthropic", or "" if
// the name does not tell. Whoever serves the model plays no part:
// "openai:llama-3.1-8b" is "meta".
func Family(name string) string { return parseName(name).family }

// Same reports whether two names are, or may be, one model. It sees through
// letter case, gateway prefixes, date suffixes and quantisation. A name of a
// known family that leaves out its version or size, such as "opus", may be
// any of them.
func Same(a, b string) bool {
	x, y := parseName(a), parseName(b)
	if len(x.words) == 0 || len(y.words) == 0 {
		return strings.EqualFold(a, b)
	}
	agree := func(p, q string) bool { return p == q || x.family != "" && (p == "" || q == "") }
	return slices.Equal(x.words, y.words) && agree(x.version, y.version) && agree(x.size, y.size)
}

// A modelName is a name with its decorations taken off.
type modelName struct {
	family        string
	words         []string
	version, size string
}

var (
	// A date, a revision, a context window or a quantisation.
	suffixes = regexp.MustCompile(`[-_@:.](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|[01]\d-[0-3]\d|[01]\d[0-3]\d|2\d[01]\d|00\d|i?q\d(_\w+)?|(bf|fp?|int)(4|8|16|32))\b` +
		`|-v(\d+:\d+(:\w+)?|1)$|\[\w+\]$`)
	vertexRevision = regexp.MustCompile(`-v\d+@`)
	tokens         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d+x)?\d+(\.\d+)?[bm]\b|\d+|[\pL\pM]+`) })
	prefixEnds     = regexp.MustCompile(`[:.@]|--`)
)

func parseName(name string) modelName {
	name = strings.ToLower(strings.TrimSpace(name))
	name = strings.TrimRight(name, `/\`)
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = vertexRevision.ReplaceAllString(name, "@")
	name = suffixes.ReplaceAllString(withoutPrefix(name), " ")

	var parsed modelName
	var numbers []string
	for _, token := range tokens().FindAllString(strings.ReplaceAll(name, "_", "-"), -1) {
		if synonym, ok := known().Synonyms[token]; ok {
			token = synonym
		}
		switch first, last := rune(token[0]), rune(token[len(token)-1]); {
		case unicode.IsDigit(last):
			numbers = append(numbers, token)
		case unicode.IsDigit(first):
			parsed.size += token
		case slices.Contains(known().Hosts, token):
		case len(parsed.words) > 0 && slices.Contains(known().Decorations, token):
		default:
			parsed.words = append(parsed.words, token)
		}
	}
	if len(parsed.words) == 0 {
		return parsed
	}
	parsed.words = slices.Compact(parsed.words) // as in "mistral.mistral-large"
	parsed.family = familyOf(parsed.words[0])
	parsed.version = strings.TrimSuffix(strings.Join(numbers, "."), ".0")
	if implied, ok := known().Implied[parsed.words[0]]; ok {
		parsed.words = slices.Insert(parsed.words, 0, implied)
	}
	return parsed
}

var adapterPrefix = regexp.MustCompile(`^(openai|anthropic|claude-cli):`)

// withoutPrefix drops what a gateway put before a name of a known family, as
// in "us.anthropic.claude-opus-4".
func withoutPrefix(name string) string {
	name = adapterPrefix.ReplaceAllString(name, "")
	if familyOf(tokens().FindString(name)) != "" {
		return name
	}
	for _, end := range prefixEnds.FindAllStringIndex(name, -1) {
		if rest := name[end[1]:]; familyOf(tokens().FindString(rest)) != "" {
			return rest
		}
	}
	return name
}

func familyOf(word string) string {
	for family, words := range known().Families {
		if slices.Contains(words, word) {
			return family
		}
	}
	return ""
}
