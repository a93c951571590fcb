package httpstream

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
)

// classifyConnectionError classifies err, the error of a request that received no response.
func (c *Client) classifyConnectionError(httpReq *http.Request, err error) *Failure {
	failure := &Failure{Cause: Unreachable, Detail: fmt.Sprintf("%s: %v", httpReq.URL.Host, err), isRetryable: true}
	if proxy, _ := c.transport.Proxy(httpReq); proxy != nil {
		failure.Cause = ProxyFailed
		failure.Detail = fmt.Sprintf("%s via %s: %v", httpReq.URL.Host, proxy.Host, err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		failure.Cause, failure.isRetryable = UntrustedCertificate, false
	}
	return failure
}
