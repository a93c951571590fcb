package sdk

// A ProfileResolver restricts a session. The kernel calls it when the session opens, and on the turn's
// goroutine when a turn starts; an error there fails the turn. With several profiles, every limit applies and
// the first model is used.
type ProfileResolver func(s Session) (Profile, error)

// A Profile is how a session differs from the settings. The zero value changes nothing.
type Profile struct {
	// Model applies unless the user has selected a model for the session.
	Model ModelChoice
	// AllowsTool, if set, reports whether the session may use tool.
	AllowsTool func(tool string) bool
	// MaxRounds bounds the requests of one turn, which then fails with [ErrMaxRounds].
	MaxRounds int
	// MaxCost is the budget, in US dollars, that the session shares with its descendants
	// while this host runs. Once it is spent, each of their requests fails with [ErrMaxCost].
	MaxCost float64
}

// The errors of a [Profile]'s limits.
var (
	ErrMaxRounds = &Error{Code: "max_rounds", Message: "the turn has reached its limit of rounds"}
	ErrMaxCost   = &Error{Code: "max_cost", Message: "the turn has reached its limit of cost"}
)
