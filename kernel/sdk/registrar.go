package sdk

import "log/slog"

// A Registrar collects one plugin's contributions. They are discarded unless Register succeeds.
type Registrar struct {
	Workspace Workspace
	Settings  Settings // the merged values of the keys that the plugin declares
	// Credentials are for use once the plugin has started.
	Credentials Credentials
	// Logger writes to the debug log, with the plugin's ID and with secrets redacted.
	// It is never nil, and discards its records unless debugging is on.
	Logger *slog.Logger
	Contributions
}

// Contributions is everything that a plugin can add.
type Contributions struct {
	DynamicContributions
	Sources          []Source
	Policies         []Policy
	ProfileResolvers []ProfileResolver
	WorkflowBlocks   []WorkflowBlock
	Templates        []Template
	TemplateLoaders  []TemplateLoader
	Importers        []Importer
	Surfaces         []Surface
	Stores           []Store
	Services         []Service
	Adapters         []Adapter
	Screens          []Screen
	Bindings         []Binding
	Subcommands      []Subcommand
}

// DynamicContributions holds the kinds of contribution that may also come from a [Source].
type DynamicContributions struct {
	Tools               []Tool
	Discoveries         []Discovery
	Commands            []Command
	ContextContributors []ContextContributor
	Providers           []Provider
	Auths               []Auth
	Hooks               []Hook
	Compactors          []Compactor
}

// A Source provides contributions that are known only after I/O. The kernel calls it from any goroutine
// whenever it needs them. It must not block: it returns what is cached, which may be nothing.
type Source func() DynamicContributions

// Tool adds a tool.
func (r *Registrar) Tool(t Tool) { r.Tools = append(r.Tools, t) }

// Discovery adds tools that are known only after I/O.
func (r *Registrar) Discovery(d Discovery) { r.Discoveries = append(r.Discoveries, d) }

// Command adds a slash command.
func (r *Registrar) Command(c Command) { r.Commands = append(r.Commands, c) }

// ContextContributor adds text for the model.
func (r *Registrar) ContextContributor(c ContextContributor) {
	r.ContextContributors = append(r.ContextContributors, c)
}

// Provider adds a model provider.
func (r *Registrar) Provider(p Provider) { r.Providers = append(r.Providers, p) }

// Hook adds a hook.
func (r *Registrar) Hook(h Hook) { r.Hooks = append(r.Hooks, h) }

// Compactor adds a compactor.
func (r *Registrar) Compactor(c Compactor) { r.Compactors = append(r.Compactors, c) }

// Source adds a source of contributions.
func (r *Registrar) Source(s Source) { r.Sources = append(r.Sources, s) }

// Policy adds a permission policy.
func (r *Registrar) Policy(p Policy) { r.Policies = append(r.Policies, p) }

// ProfileResolver adds a function that restricts sessions.
func (r *Registrar) ProfileResolver(p ProfileResolver) {
	r.ProfileResolvers = append(r.ProfileResolvers, p)
}

// WorkflowBlock adds a kind of step for workflows.
func (r *Registrar) WorkflowBlock(b WorkflowBlock) { r.WorkflowBlocks = append(r.WorkflowBlocks, b) }

// Template adds a workflow.
func (r *Registrar) Template(t Template) { r.Templates = append(r.Templates, t) }

// TemplateLoader adds workflows that are read when they are needed.
func (r *Registrar) TemplateLoader(s TemplateLoader) {
	r.TemplateLoaders = append(r.TemplateLoaders, s)
}

// Importer adds a reader of another program's sessions.
func (r *Registrar) Importer(i Importer) { r.Importers = append(r.Importers, i) }

// Surface adds a user interface.
func (r *Registrar) Surface(s Surface) { r.Surfaces = append(r.Surfaces, s) }

// Store adds a session store.
func (r *Registrar) Store(s Store) { r.Stores = append(r.Stores, s) }

// Service adds a service.
func (r *Registrar) Service(s Service) { r.Services = append(r.Services, s) }

// Auth adds a service to sign in to.
func (r *Registrar) Auth(a Auth) { r.Auths = append(r.Auths, a) }

// Adapter adds a visual adapter.
func (r *Registrar) Adapter(a Adapter) { r.Adapters = append(r.Adapters, a) }

// Screen adds a screen.
func (r *Registrar) Screen(s Screen) { r.Screens = append(r.Screens, s) }

// Binding adds a key or a composer prefix.
func (r *Registrar) Binding(b Binding) { r.Bindings = append(r.Bindings, b) }

// Subcommand implements a subcommand that the manifest declares.
func (r *Registrar) Subcommand(s Subcommand) { r.Subcommands = append(r.Subcommands, s) }
