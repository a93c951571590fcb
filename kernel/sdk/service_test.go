package sdk

import (
	"errors"
	"testing"
)

type serviceHost struct {
	Host
	service Service
}

func (h serviceHost) Service(key string) (any, bool) { return h.service.Value, key == h.service.Key }

func TestServiceKeyLookupChecksType(t *testing.T) {
	const key ServiceKey[int] = "test.count/v1"
	var r Registrar
	r.Provide(key, 7)
	host := serviceHost{service: r.Services[0]}
	if actual, err := key.Lookup(host); actual != 7 || err != nil || key.ManifestEntry() != "service:"+host.service.Key {
		t.Errorf("Lookup = %d, %v; expected 7", actual, err)
	}
	if _, err := ServiceKey[string](key).Lookup(host); !errors.Is(err, ErrNotFound) {
		t.Errorf("Lookup with another type = %v, expected ErrNotFound", err)
	}
	if _, err := key.Lookup(serviceHost{}); !errors.Is(err, ErrNotFound) {
		t.Errorf("Lookup without a provider = %v, expected ErrNotFound", err)
	}
}
