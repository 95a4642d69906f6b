"""What a module's task means on a host that is a pod."""

import unittest

import yaml

from plugins.doc_fragments.connection import ModuleDocFragment
from plugins.plugin_utils import pod_host


class PodHostTest(unittest.TestCase):
    def test_every_connection_option_is_known(self):
        options = yaml.safe_load(ModuleDocFragment.DOCUMENTATION)["options"]
        aliases = {alias for option in options.values() for alias in option.get("aliases", [])}
        self.assertEqual(pod_host.CONNECTION_OPTIONS, options.keys() | aliases)

    def test_which_connections_lead_into_a_container(self):
        for transport, expected in {
            "kubectl": True,
            "community.docker.docker": True,
            "containers.podman.podman": True,
            "ssh": False,
            "local": False,
        }.items():
            self.assertEqual(pod_host.is_container(transport), expected, transport)
