// Package provider implements what the model providers share above HTTP: presets, configured servers, API
// keys and catalog lookup. A provider adds its [APIFormat].
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"weft/kernel/sdk"
	"weft/plugins/providers/internal/httpstream"
	"weft/plugins/providers/internal/modelcatalog"
)

// An APIFormat implements one vendor API for any server.
type APIFormat interface {
	// ResolveModel completes and corrects known, the catalog entry of the model id. known.ContextWindow is
	// zero if the catalog does not list the model.
	ResolveModel(s *Server, id string, known sdk.Model) sdk.Model
	Stream(ctx context.Context, t Target, req sdk.Request, out sdk.Stream) (sdk.Reply, error)
	// ListModels returns the server's models, with the metadata that the server reports.
	ListModels(ctx context.Context, t Target) ([]sdk.ListedModel, error)
}

// A TokenCounter is an [APIFormat] that can request the token count of a request from the server.
type TokenCounter interface {
	CountTokens(ctx context.Context, t Target, req sdk.Request) (int, error)
}

// A Preset is a built-in provider definition.
type Preset struct {
	ID, Title  string
	BaseURL    string // "" if the user must configure it
	BaseURLVar string
	KeyVars    []string // the first variable that is set is used
	KeysURL    string
	// Local marks a server on this machine. It needs no key, and is never selected automatically.
	Local        bool
	CatalogID    string // the provider's ID in the model catalog, if it differs from ID
	DefaultModel string
	// AddSignInMethods adds sign-in methods other than "api-key", with their refresh and revoke functions.
	AddSignInMethods func(s *Server, auth *sdk.Auth)
}

// A Server is a preset or a [providers] table, with its settings applied.
type Server struct {
	Preset
	// Official is true if BaseURL has the same origin as the preset's URL.
	Official  bool
	Settings  sdk.Settings // the plugin's settings; this server's keys start with Prefix
	Prefix    string
	Workspace sdk.Workspace
	Client    *httpstream.Client
	Cache     *httpstream.Cache

	apiFormat   APIFormat
	origin      string
	header      http.Header
	logger      *slog.Logger
	configErr   error
	credentials sdk.Credentials
	keyCommand  keyCommand
}

// A Target is a server with the model and the key of one request.
type Target struct {
	*Server
	Model sdk.Model // zero when models are listed
	Key   Key
}

// URL appends path to BaseURL, and preserves the query of BaseURL.
func (s *Server) URL(path string) string {
	base, query, _ := strings.Cut(s.BaseURL, "?")
	if query == "" {
		return base + path
	}
	if strings.Contains(path, "?") {
		return base + path + "&" + query
	}
	return base + path + "?" + query
}

// NewRequest returns a request for path. It adds the user-configured headers to header, which contains the
// key.
func (t Target) NewRequest(path string, header http.Header, body httpstream.Body) httpstream.Request {
	maps.Copy(header, t.header)
	return httpstream.Request{
		URL: t.URL(path), Header: header, Secret: t.Key.Secret,
		SensitiveValues: slices.Concat(slices.Collect(maps.Values(t.header))...), Body: body,
	}
}

// BearerHeader returns the Authorization header for the key, or an empty header if there is no key.
func (t Target) BearerHeader() http.Header {
	if t.Key.Secret == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + t.Key.Secret}}
}

// Servers are the servers that one plugin registered.
type Servers []*Server

// Register registers a provider and its sign-in methods for each preset, and for each table under
// [providers] whose "api" setting equals api.
func Register(r *sdk.Registrar, api string, presets []Preset, apiFormat APIFormat) (servers Servers) {
	for _, preset := range mergeCustomPresets(r.Settings, api, presets) {
		s := newServer(r, api, preset, apiFormat)
		provider := sdk.Provider{
			ID: s.ID, Family: s.Cache.Family, DefaultModel: r.Settings.Get(s.Prefix+"default_model", s.DefaultModel),
			Model: s.lookupModel, Stream: s.streamReply, ListModels: s.listModels,
		}
		if _, ok := apiFormat.(TokenCounter); ok {
			provider.CountTokens = s.countTokens
		}
		r.Provider(provider)
		r.Auth(s.buildAuth())
		servers = append(servers, s)
	}
	return servers
}

// Close closes the idle connections of every server.
func (servers Servers) Close() {
	for _, s := range servers {
		s.Client.Close()
	}
}

func newServer(r *sdk.Registrar, api string, preset Preset, apiFormat APIFormat) *Server {
	s := &Server{
		Preset: preset, Settings: r.Settings, Prefix: "providers." + preset.ID + ".", Workspace: r.Workspace,
		apiFormat: apiFormat, credentials: r.Credentials, header: http.Header{}, logger: r.Logger,
		// A reply's native metadata is sent only to the server that produced it.
		Cache: &httpstream.Cache{Family: api + "/" + preset.ID},
	}
	if name := r.Settings.Get(s.Prefix+"api_key_env", ""); name != "" {
		s.KeyVars = []string{name}
	}
	s.keyCommand.commandLine = r.Settings.Get(s.Prefix+"api_key_command", "")
	for _, setting := range r.Settings {
		if name, ok := strings.CutPrefix(setting.Key, s.Prefix+"headers."); ok {
			s.header.Set(name, setting.Decode[string]())
		}
	}
	limits, err := httpstream.ReadLimits(r.Settings, s.Prefix)
	urlErr := s.resolveBaseURL()
	s.configErr = cmp.Or(urlErr, err)
	service := httpstream.Service{SettingsPrefix: s.Prefix, KeyHint: s.buildKeyHint()}
	s.Client = httpstream.NewClient(service, limits, r.Workspace.Env)
	return s
}

func (s *Server) resolveBaseURL() error {
	presetURL, key := s.BaseURL, s.Prefix+"base_url"
	address := s.Settings.Get(key, presetURL)
	if address == "" {
		return sdk.WithHint(fmt.Errorf("the provider %s has no base_url", s.ID),
			"set base_url under [providers."+s.ID+"] in the settings")
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return httpstream.NewSettingError(s.Settings, key, "is not an HTTP URL",
			"use an absolute URL, such as http://127.0.0.1:8080/v1")
	}
	base.Path = strings.TrimRight(base.Path, "/")
	official, _ := url.Parse(presetURL)
	s.BaseURL, s.origin = base.String(), base.Scheme+"://"+base.Host
	s.Official = presetURL != "" && s.origin == official.Scheme+"://"+official.Host
	return nil
}

// resolveModel returns the catalog entry of the model id, overridden by the API format and then by the
// settings.
func (s *Server) resolveModel(id string) sdk.Model {
	listed, _ := modelcatalog.Find(cmp.Or(s.CatalogID, s.ID), id)
	return s.applyModelSettings(id, s.apiFormat.ResolveModel(s, id, listed.Model))
}

func (s *Server) lookupModel(id string) (sdk.Model, error) {
	if s.configErr == nil && s.Official && !s.Local && !s.hasKey() {
		return s.resolveModel(id), sdk.WithHint(errors.New("no "+s.Title+" API key is set"), s.buildKeyHint())
	}
	return s.resolveModel(id), s.configErr
}

func (s *Server) newTarget(ctx context.Context, id string) (Target, error) {
	model, err := s.lookupModel(id)
	if err != nil {
		return Target{}, err
	}
	key, err := s.resolveKey(ctx)
	return Target{Server: s, Model: model, Key: key}, err
}

func (s *Server) streamReply(ctx context.Context, req sdk.Request, out sdk.Stream) (sdk.Reply, error) {
	t, err := s.newTarget(ctx, req.Model)
	if err != nil {
		return sdk.Reply{}, err
	}
	reply, err := s.apiFormat.Stream(ctx, t, req, out)
	failure, isFailure := errors.AsType[*httpstream.Failure](err)
	if !isFailure {
		return reply, err
	}
	// failure.Detail is not logged, because a server may quote the prompt in it.
	s.logger.Debug("request failed", "provider", s.ID, "model", req.Model, "cause", failure.Cause, "status", failure.Status)
	if failure.Cause == httpstream.InvalidKey {
		s.keyCommand.clearCache()
		if t.Key.Method != "" {
			err = sdk.WithHint(err,
				"the stored sign-in was used: replace it with /login "+s.ID+", or remove it with /logout "+s.ID)
		}
	}
	return reply, err
}

func (s *Server) countTokens(ctx context.Context, req sdk.Request) (int, error) {
	t, err := s.newTarget(ctx, req.Model)
	if err != nil {
		return 0, err
	}
	return s.apiFormat.(TokenCounter).CountTokens(ctx, t, req)
}

func (s *Server) listModels(ctx context.Context, live bool) (models []sdk.ListedModel, err error) {
	if !live {
		models = modelcatalog.List(cmp.Or(s.CatalogID, s.ID))
		for _, id := range s.listConfiguredModels() {
			if !slices.ContainsFunc(models, func(m sdk.ListedModel) bool { return m.ID == id }) {
				models = append(models, sdk.ListedModel{ID: id})
			}
		}
	} else {
		target, err := s.newTarget(ctx, "")
		if err != nil {
			return nil, err
		}
		models, err = s.apiFormat.ListModels(ctx, Target{Server: s, Key: target.Key})
		if err != nil {
			return nil, err
		}
	}
	for i, m := range models {
		models[i].Model = s.resolveModel(m.ID)
		if live && m.ContextWindow > 0 {
			models[i].ContextWindow = m.ContextWindow
		}
	}
	return models, nil
}
