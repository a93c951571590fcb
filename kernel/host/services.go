package host

import (
	"context"
	"encoding/json"
	"errors"

	"weft/kernel/config"
	"weft/kernel/registry"
	"weft/kernel/sdk"
	"weft/kernel/services"
	"weft/kernel/session"
	"weft/kernel/trust"
)

// pluginHost implements [sdk.Host] for one plugin.
type pluginHost struct {
	project  *Project
	notifier *notifier
	services *serviceTable
	plugin   *registry.Instance
}

func (p pluginHost) Go(task func(context.Context)) { p.plugin.Go(task) }

func (p pluginHost) Notify(n sdk.Notification) { p.notifier.broadcastNotification(n) }

func (p pluginHost) NotifyOnce(n sdk.Notification) { p.notifier.broadcastOnce(n) }

func (p pluginHost) Session(id string) (sdk.Session, error) {
	s, err := p.project.findOpenSession(id)
	if err != nil {
		return nil, err
	}
	return s.PluginHandle(p.plugin.ID), nil
}

func (p pluginHost) Service(key string) (any, bool) { return p.services.lookupValue(key) }

func (t *serviceTable) lookupValue(key string) (any, bool) {
	if kernelService := t.newKernelService(key); kernelService.Value != nil {
		return kernelService.Value, true
	}
	service, ok := t.findService(key)
	return service.Value.Value, ok
}

func (p pluginHost) Call(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	return p.services.callService(ctx, key, operation, input)
}

// A serviceTable resolves a service key to one of the kernel's services, or else to a plugin's.
type serviceTable struct {
	workspace     sdk.Workspace
	plugins       *registry.Registry
	repository    services.SessionRepository
	workflows     services.Workflows
	imports       services.Imports
	models        *services.Models
	accounts      *services.Accounts
	trust         *trust.Project
	pluginManager sdk.Plugins
	sessions      sessionsService
	health        healthService
}

// callService runs an operation of an RPC service.
func (t *serviceTable) callService(ctx context.Context, key, operation string, input json.RawMessage) (json.RawMessage, error) {
	if kernelService := t.newKernelService(key); kernelService.Value != nil {
		return kernelService.Call(ctx, operation, input)
	}
	service, ok := t.findService(key)
	if !ok {
		return nil, sdk.NewServiceNotFoundError(key)
	}
	return registry.CallWithGrace(ctx, service.Owner, 0, func() (json.RawMessage, error) {
		return service.Value.Call(ctx, operation, input)
	})
}

func (t *serviceTable) findService(key string) (registry.Owned[sdk.Service], bool) {
	return registry.Find(t.plugins.Services(), func(s sdk.Service) bool { return s.Key == key })
}

// newKernelService returns a service with a nil Value unless key is among [sdk.HostServices].
func (t *serviceTable) newKernelService(key string) sdk.Service {
	service, repository := sdk.Service{Key: key}, t.repository
	switch key {
	case string(sdk.DerivationService):
		type promptKey struct {
			Session         string
			Generation, Seq int64
		}
		service.Value, service.Operations = repository, sdk.Operations{
			"prompts": newOperation(repository.Prompts), "derive": newOperation(repository.Derive),
			"prompt": newOperation(func(k promptKey) (sdk.Input, error) {
				return repository.Prompt(k.Session, k.Generation, k.Seq)
			}),
		}
	case string(sdk.SessionRepositoryService):
		service.Value, service.Operations = repository, sdk.Operations{
			"list": newOperation(repository.List),
			"list_project": newOperation(func(q sdk.SessionQuery) ([]sdk.SessionListing, error) {
				q.Root = t.workspace.Project().Root
				return repository.List(q)
			}),
		}
	case string(sdk.ModelsService):
		service.Value, service.Operations = t.models, sdk.Operations{
			"providers": newOperation(func(struct{}) ([]sdk.ProviderStatus, error) { return t.models.Providers(), nil }),
			"resolve":   newOperation(func(c sdk.ModelChoice) (sdk.ListedModel, error) { return t.models.Resolve(c.Model) }),
		}
	case string(sdk.PluginsService):
		service.Value, service.Operations = t.pluginManager, sdk.Operations{
			"list": newOperation(func(struct{}) ([]sdk.PluginStatus, error) {
				return t.pluginManager.List(), nil
			}),
		}
	case string(sdk.SessionsService):
		service.Value = t.sessions
	case string(sdk.WorkflowService):
		service.Value, service.Operations = t.workflows, sdk.Operations{
			"templates": newOperation(func(struct{}) ([]sdk.TemplateInfo, error) {
				return t.workflows.Templates(), nil
			}),
			"status": newOperation(func(run sdk.Run) (sdk.Run, error) { return t.workflows.Status(run.ID) }),
		}
	case string(sdk.ImportService):
		service.Value = t.imports
	case string(sdk.AuthService):
		service.Value = t.accounts
	case string(sdk.SettingsService):
		service.Value = config.Files{Workspace: t.workspace.Project()}
	case string(sdk.TrustService):
		service.Value = t.trust
	case string(sdk.HealthService):
		service.Value = t.health
	}
	return service
}

func newOperation[In, Out any](f func(In) (Out, error)) sdk.Operation {
	return sdk.NewOperation(func(_ context.Context, in In) (Out, error) { return f(in) })
}

// healthService implements [sdk.Health].
type healthService struct {
	plugins  *registry.Registry
	notifier *notifier
}

func (h healthService) Notifications() []sdk.Notification { return h.notifier.listNotifications() }

func (h healthService) Plugins() (ids []string) {
	for _, p := range h.plugins.Loaded() {
		ids = append(ids, p.ID)
	}
	return ids
}

func (h healthService) Tools() (names []string) {
	for _, t := range h.plugins.Tools() {
		names = append(names, t.Value.Spec.Name)
	}
	return names
}

// sessionsService implements [sdk.Sessions].
type sessionsService struct {
	project       *Project
	originOptions Options // of the main workspace's host
	connect       func() *Client
}

func (s sessionsService) Connect() (sdk.Client, func()) {
	client := s.connect()
	return client, client.Close
}

func (s sessionsService) ConnectIn(dir string) (sdk.Client, func(), error) {
	opts := s.originOptions
	if opts.Locate == nil {
		return nil, nil, errors.New("host cannot serve another directory")
	}
	ws, err := opts.Locate(dir)
	if err != nil {
		return nil, nil, err
	}
	// --trust applies only to the project for which it was given.
	ws.Trusted = opts.Workspace.Trusted && ws.Root == opts.Workspace.Root
	opts.Workspace, opts.Plugins = ws, nil
	client, err := s.project.Connect(opts)
	if err != nil {
		return nil, nil, err
	}
	return client, client.Close, nil
}

func (s sessionsService) SessionService(id, key string) (any, bool) {
	host, _, err := s.project.FindSession(id)
	if err != nil {
		return nil, false
	}
	return host.services.lookupValue(key)
}

// resolveWorkingDir returns the session's current directory according to the [sdk.WorkingDirs] service.
func (t *serviceTable) resolveWorkingDir(s *session.Session) string {
	dir := t.workspace.Dir
	service, _ := t.findService(string(sdk.WorkingDirService))
	if dirs, ok := service.Value.Value.(sdk.WorkingDirs); ok {
		_ = service.Owner.Do(func() error { // Do reports a panic
			dir = dirs.WorkingDir(s.PluginHandle(service.Owner.ID))
			return nil
		})
	}
	return dir
}

func (t *serviceTable) lookupWorktreeService() (sdk.Worktrees, error) {
	service, _ := t.findService(string(sdk.WorktreeService))
	if worktrees, ok := service.Value.Value.(sdk.Worktrees); ok {
		return worktrees, nil
	}
	return nil, sdk.WithHint(errors.New("no plugin provides worktrees"), "check [plugins] in the settings")
}

func (t *serviceTable) createWorktree(ctx context.Context, sourceDir string) (string, error) {
	worktrees, err := t.lookupWorktreeService()
	if err != nil {
		return "", err
	}
	return worktrees.Create(ctx, sourceDir)
}
