package sim

import (
	"math"
	"strconv"
	"strings"
)

// claudeModel is what a name tells about a Claude model. The zero value is an
// unknown model, to which no rule applies.
type claudeModel struct {
	family  string
	version int // 45 for 4.5
}

func parseClaudeModel(name string) (m claudeModel) {
	_, rest, _ := strings.Cut(name, "claude-")
	var digits []int
	for _, word := range strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("-.@", r) }) {
		if n, err := strconv.Atoi(word); err == nil && len(word) == 1 {
			digits = append(digits, n)
		} else if among(word, "haiku sonnet opus fable mythos") {
			m.family = word
		}
	}
	if m.family == "" || len(digits) == 0 {
		return claudeModel{}
	}
	digits = append(digits, 0)
	m.version = digits[0]*10 + digits[1]
	return m
}

func (m claudeModel) known() bool { return m.family != "" }

func (m claudeModel) is(family string, version int) bool { return m == claudeModel{family, version} }

func (m claudeModel) fableClass() bool { return among(m.family, "fable mythos") }

func (m claudeModel) refusesSampling() bool { return m.version >= 47 }

func (m claudeModel) refusesPrefill() bool { return m.version >= 46 }

func (m claudeModel) refusesForcedTools() bool {
	return m.version >= 55 && !m.is("haiku", 55) || m.fableClass() && m.version >= 51
}

func (m claudeModel) bindsSignatures() bool {
	return m.version >= 55 || m.fableClass() && m.version >= 52
}

func (m claudeModel) takesSystemRole() bool {
	return !m.known() || m.version >= 48 && !m.is("sonnet", 50)
}

func (m claudeModel) hidesThinking() bool { return m.version >= 47 }

func (m claudeModel) thinkingTypes() string {
	switch {
	case !m.known():
		return "enabled adaptive disabled between_tools"
	case m.version < 46:
		return "enabled disabled"
	case m.version == 46:
		return "enabled adaptive disabled"
	case m.is("sonnet", 55):
		return "adaptive between_tools"
	case m.fableClass() || m.version >= 55 && !m.is("haiku", 55):
		return "adaptive"
	default:
		return "adaptive disabled"
	}
}

func (m claudeModel) cacheMinimum() int {
	switch {
	case m.version == 47:
		return 2048
	case m.is("opus", 45) || m.is("opus", 46) || m.is("haiku", 45):
		return 4096
	case m.version >= 50 && !m.is("sonnet", 50):
		return 512
	default:
		return 1024
	}
}

// limits returns the most tokens that the model reads and writes.
func (m claudeModel) limits() (input, output int) {
	switch {
	case !m.known():
		return math.MaxInt32, math.MaxInt32
	case m.version < 46:
		return 200_000, 64_000
	default:
		return 1_000_000, 128_000
	}
}

// openAIModel is what a name tells about an OpenAI model. The zero value is an
// unknown model, to which no rule applies.
type openAIModel struct {
	version int // 41 for gpt-4.1; the o series behaves as 50
	variant string
}

func parseOpenAIModel(name string) openAIModel {
	base, variant, _ := strings.Cut(strings.TrimPrefix(name, "gpt-"), "-")
	if among(base, "o1 o3 o4") {
		return openAIModel{50, variant}
	}
	version, err := strconv.ParseFloat(strings.TrimSuffix(base, "o"), 64)
	if err != nil || !strings.HasPrefix(name, "gpt-") || !(version > 0 && version < 10) || strings.HasPrefix(variant, "chat") {
		return openAIModel{}
	}
	return openAIModel{int(math.Round(version * 10)), variant}
}

func (m openAIModel) known() bool { return m.version > 0 }

func (m openAIModel) reasons() bool { return m.version >= 50 }

func (m openAIModel) alwaysReasons() bool {
	return m.version == 50 || strings.HasPrefix(m.variant, "astra") || strings.HasPrefix(m.variant, "sol") && m.version >= 61
}

// refusesSampling reports whether the model would reason at this effort, which rules sampling out.
func (m openAIModel) refusesSampling(effort string) bool {
	if effort == "" {
		return m.alwaysReasons() || m.version >= 55
	}
	return m.reasons() && effort != "none"
}

func (m openAIModel) billsCacheWrites() bool { return m.version >= 56 }

func (m openAIModel) contextWindow() int {
	switch {
	case !m.known():
		return math.MaxInt32
	case m.version <= 40:
		return 128_000
	case m.version >= 50 && m.version < 54:
		return 400_000
	default:
		return 1_050_000
	}
}
