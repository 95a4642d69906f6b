package connect

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"ferry.kube/internal/command"
)

// withExtraArgs applies kubectl's connection flags. They win over the options, as they come last on kubectl's command
// line. No error quotes a flag's value, which may be a secret.
func (o HostOptions) withExtraArgs() (HostOptions, error) {
	words, err := command.Split(o.ExtraArgs)
	if err != nil {
		return o, err
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name, field := range map[string]*string{
		"as":                    &o.ImpersonateUser,
		"as-uid":                &o.flagsOnly.ImpersonateUID,
		"certificate-authority": &o.CACert,
		"client-certificate":    &o.ClientCert,
		"client-key":            &o.ClientKey,
		"cluster":               &o.flagsOnly.Cluster,
		"context":               &o.Context,
		"password":              &o.Password,
		"tls-server-name":       &o.flagsOnly.TLSServerName,
		"token":                 &o.APIKey,
		"user":                  &o.flagsOnly.User,
		"username":              &o.Username,
	} {
		flags.StringVar(field, name, *field, "")
	}
	flags.StringVarP(&o.Container, "container", "c", o.Container, "")
	flags.StringVarP(&o.Namespace, "namespace", "n", o.Namespace, "")
	flags.StringVarP(&o.Host, "server", "s", o.Host, "")
	flags.StringArrayVar(&o.ImpersonateGroups, "as-group", o.ImpersonateGroups, "")
	kubeconfig := flags.String("kubeconfig", "", "")
	skipsVerification := flags.Bool("insecure-skip-tls-verify", false, "")
	flags.String("request-timeout", "", "") // Every request has a time limit already.

	if err := flags.Parse(words); err != nil {
		return o, flagError(flags, err)
	}
	if flags.NArg() > 0 {
		return o, errors.New("it has a word that is neither a flag nor a flag's value")
	}
	if flags.Changed("kubeconfig") {
		o.Kubeconfig = *kubeconfig
	}
	if flags.Changed("insecure-skip-tls-verify") {
		o.ValidateCerts = new(!*skipsVerification)
	}
	return o, nil
}

func flagError(flags *pflag.FlagSet, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	invalid, isInvalid := errors.AsType[*pflag.InvalidValueError](err)
	var name string
	switch {
	case errors.Is(err, pflag.ErrHelp):
		name = "--help"
	case isUnknown && unknown.GetSpecifiedShortnames() != "":
		name = "-" + unknown.GetSpecifiedName()
	case isUnknown:
		name = "--" + unknown.GetSpecifiedName()
	case errors.As(err, new(*pflag.InvalidSyntaxError)):
		return errors.New("it has a flag without a name")
	case isInvalid: // The flags that are not booleans take any text.
		return fmt.Errorf("--%s takes only true or false", invalid.GetFlag().Name)
	default:
		return err
	}
	var supported []string
	flags.VisitAll(func(flag *pflag.Flag) { supported = append(supported, "--"+flag.Name) })
	return fmt.Errorf("%s is not supported, as no kubectl is run. Remove it; these flags work: %s",
		name, strings.Join(supported, ", "))
}
