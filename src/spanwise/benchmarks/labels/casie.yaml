type:
  "Attack:Databreach":
    allows: [
      Attack-Pattern, Attacker, Compromised-Data, Damage-Amount, Number-of-Data, Number-of-Victim,
      Place, Purpose, Time, Tool, Victim
    ]
  "Attack:Phishing":
    allows: [
      Attack-Pattern, Attacker, Damage-Amount, Place, Purpose, Time, Tool, Trusted-Entity, Victim
    ]
  "Attack:Ransom":
    allows: [
      Attack-Pattern, Attacker, Damage-Amount, Payment-Method, Place, Price, Time, Tool, Victim
    ]
  "Vulnerability-related:DiscoverVulnerability":
    allows: [
      CVE, Capabilities, Discoverer, Supported_Platform, Time, Vulnerability, Vulnerable_System,
      Vulnerable_System_Owner, Vulnerable_System_Version
    ]
  "Vulnerability-related:PatchVulnerability":
    allows: [
      CVE, Issues-Addressed, Patch, Patch-Number, Releaser, Supported_Platform, Time,
      Vulnerability, Vulnerable_System, Vulnerable_System_Version
    ]
role: [
  Attack-Pattern, Attacker, CVE, Capabilities, Compromised-Data, Damage-Amount, Discoverer,
  Issues-Addressed, Number-of-Data, Number-of-Victim, Patch, Patch-Number, Payment-Method, Place,
  Price, Purpose, Releaser, Supported_Platform, Time, Tool, Trusted-Entity, Victim, Vulnerability,
  Vulnerable_System, Vulnerable_System_Owner, Vulnerable_System_Version
]
