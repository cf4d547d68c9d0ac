//! The documented keys whose wrong value makes Claude Code 2.1.358 reject a file.
//!
//! Keys that it only skips when they are wrong, such as `theme` and `effortLevel`, are left out,
//! as are the insides of rarely used objects. An unlisted key never voids a file.

use super::Shape::{AnyList, Bool, Either, List, Map, Null, Number, Object, Text, Word};
use super::{Fields, Shape};

const TEXTS: Shape = List(&Text);
const ANY_OBJECT: Shape = Object {
    required: &[],
    fields: &[],
};
const ANY_NUMBER: Shape = Number(|_| true, "a number");
const COUNT: Shape = Number(
    |n| n >= 0.0 && n.fract() == 0.0,
    "a whole number, 0 or more",
);
const POSITIVE: Shape = Number(|n| n > 0.0 && n.fract() == 0.0, "a whole number above 0");
const RATE: Shape = Number(|n| (0.0..=1.0).contains(&n), "a number from 0 to 1");
const FRACTION: Shape = Number(|n| n > 0.0 && n <= 1.0, "a number above 0, at most 1");
const DISABLE: Shape = Word(&["disable"]);

pub(super) const SETTINGS: Fields = &[
    (
        &[
            "agentPushNotifEnabled",
            "allowAllClaudeAiMcps",
            "allowClaudeInChromeWithManagedMcp",
            "alwaysThinkingEnabled",
            "autoCompactEnabled",
            "autoDreamEnabled",
            "autoMemoryEnabled",
            "autoScrollEnabled",
            "awaySummaryEnabled",
            "axScreenReader",
            "bashEditDiffEnabled",
            "disableAllHooks",
            "emojiCompletionEnabled",
            "fastMode",
            "forceRemoteSettingsRefresh",
            "idleCompaction",
            "includeCoAuthoredBy",
            "includeGitInstructions",
            "inputNeededNotifEnabled",
            "prefersReducedMotion",
            "promptSuggestionEnabled",
            "respectGitignore",
            "respondToBashCommands",
            "showClearContextOnPlanAccept",
            "showThinkingSummaries",
            "showTurnDuration",
            "spinnerTipsEnabled",
            "switchModelsOnFlag",
            "syntaxHighlightingDisabled",
            "terminalProgressBarEnabled",
            "terminalTitleFromRename",
            "verbose",
            "voiceEnabled",
            "wheelScrollAccelerationEnabled",
            "workflowKeywordTriggerEnabled",
            "wslInheritsWindowsSettings",
        ],
        Bool,
    ),
    (
        &[
            "allowManagedHooksOnly",
            "allowManagedMcpServersOnly",
            "allowManagedPermissionRulesOnly",
            "autoContinueAtUsageLimit",
            "channelsEnabled",
            "disableAgentView",
            "disableArtifact",
            "disableBundledSkills",
            "disableClaudeAiConnectors",
            "disableCommandPluginSources",
            "disableRemoteControl",
            "disableSideloadFlags",
            "disableSkillShellExecution",
            "disableWorkflows",
            "enableAllProjectMcpServers",
            "enableArtifact",
            "enableWorkflows",
            "enforceAvailableModels",
            "fastModePerSessionOptIn",
            "fileCheckpointingEnabled",
            "isolatePeerMachines",
            "remoteControlAtStartup",
            "skipAutoPermissionPrompt",
            "skipDangerousModePermissionPrompt",
            "skipWebFetchPreflight",
            "syncClaudeAiPlugins",
            "syncClaudeAiSkills",
            "useAutoModeDuringPlan",
        ],
        Either(&[Bool, Null]),
    ),
    (
        &[
            "$schema",
            "advisorModel",
            "agent",
            "apiKeyHelper",
            "autoMemoryDirectory",
            "awsAuthRefresh",
            "awsCredentialExport",
            "claudeMd",
            "gcpAuthRefresh",
            "language",
            "minimumVersion",
            "model",
            "otelHeadersHelper",
            "outputStyle",
            "plansDirectory",
            "pluginTrustMessage",
            "processWrapper",
            "prUrlTemplate",
            "requiredMaximumVersion",
            "requiredMinimumVersion",
            "timeFormat",
            "timeZone",
        ],
        Text,
    ),
    (
        &[
            "allowedHttpHookUrls",
            "availableModels",
            "claudeMdExcludes",
            "companyAnnouncements",
            "fallbackModel",
            "httpHookAllowedEnvVars",
            "pluginSuggestionMarketplaces",
        ],
        TEXTS,
    ),
    (
        &[
            "disabledMcpjsonServers",
            "enabledMcpjsonServers",
            "forceLoginOrgUUID",
        ],
        Either(&[TEXTS, Text]),
    ),
    (&["allowedChannelPlugins", "sshConfigs"], List(&ANY_OBJECT)),
    (
        &["blockedMarketplaces", "strictKnownMarketplaces"],
        Either(&[List(&ANY_OBJECT), Null]),
    ),
    (&["cleanupPeriodDays", "skillListingMaxDescChars"], POSITIVE),
    (&["desktopSessionCleanupPeriodDays"], COUNT),
    (&["feedbackSurveyRate"], RATE),
    (&["skillListingBudgetFraction"], FRACTION),
    (&["autoUpdatesChannel"], Word(&["latest", "stable", "rc"])),
    (&["defaultShell"], Word(&["bash", "powershell"])),
    (&["disableAutoMode"], Either(&[DISABLE, Null])),
    (
        &["disableDeepLinkRegistration"],
        Either(&[DISABLE, Bool, Null]),
    ),
    (
        &["feedbackDrafts"],
        Either(&[Word(&["notify", "quiet", "off"]), Null]),
    ),
    (
        &["managedSourcesBehavior", "parentSettingsBehavior"],
        Word(&["first-wins", "merge"]),
    ),
    (&["tui"], Word(&["default", "fullscreen"])),
    (
        &["workflowSizeGuideline"],
        Word(&["unrestricted", "small", "medium", "large"]),
    ),
    (&["env"], ANY_OBJECT),
    (&["enabledPlugins"], Map(&Either(&[Bool, TEXTS]))),
    (&["modelOverrides"], Map(&Text)),
    (&["pluginConfigs"], Map(&ANY_OBJECT)),
    (
        &["skillOverrides"],
        Map(&Word(&["on", "name-only", "user-invocable-only", "off"])),
    ),
    (&["attribution"], Either(&[Bool, ATTRIBUTION])),
    (&["autoMode"], AUTO_MODE),
    (&["fileSuggestion"], FILE_SUGGESTION),
    (&["permissions"], PERMISSIONS),
    (&["remote"], REMOTE),
    (&["sandbox"], SANDBOX),
    (&["spinnerVerbs"], SPINNER_VERBS),
    (&["statusLine"], STATUS_LINE),
    (&["voice"], VOICE),
    (&["worktree"], WORKTREE),
];

const ATTRIBUTION: Shape = Object {
    required: &[],
    fields: &[(&["commit", "pr"], Text), (&["sessionUrl"], Bool)],
};

const AUTO_MODE: Shape = Object {
    required: &[],
    fields: &[
        (&["allow", "environment", "hard_deny", "soft_deny"], TEXTS),
        (&["classifyAllShell"], Bool),
    ],
};

const FILE_SUGGESTION: Shape = Object {
    required: &["type", "command"],
    fields: &[(&["type"], Word(&["command"])), (&["command"], Text)],
};

const PERMISSIONS: Shape = Object {
    required: &[],
    fields: &[
        (&["allow", "ask", "deny"], AnyList),
        (&["additionalDirectories"], TEXTS),
        (&["blockReadsOutsideWorkingDirectories"], Bool),
        (
            &["defaultMode"],
            Word(&[
                "acceptEdits",
                "auto",
                "bypassPermissions",
                "default",
                "dontAsk",
                "manual",
                "plan",
            ]),
        ),
        (
            &["disableAutoMode", "disableBypassPermissionsMode"],
            DISABLE,
        ),
    ],
};

const REMOTE: Shape = Object {
    required: &[],
    fields: &[(&["defaultEnvironmentId"], Text)],
};

const SANDBOX: Shape = Object {
    required: &[],
    fields: &[
        (
            &[
                "allowAppleEvents",
                "allowNestedUserNamespaces",
                "allowUnsandboxedCommands",
                "autoAllowBashIfSandboxed",
                "enabled",
                "enableWeakerNestedSandbox",
                "enableWeakerNetworkIsolation",
                "failIfUnavailable",
            ],
            Bool,
        ),
        (&["credentials"], ANY_OBJECT),
        (&["excludedCommands"], TEXTS),
        (&["filesystem"], SANDBOX_FILESYSTEM),
        (&["ignoreViolations"], Map(&TEXTS)),
        (&["network"], SANDBOX_NETWORK),
        (
            &["ripgrep"],
            Object {
                required: &["command"],
                fields: &[(&["command"], Text)],
            },
        ),
    ],
};

const SANDBOX_FILESYSTEM: Shape = Object {
    required: &[],
    fields: &[
        (&["allowManagedReadPathsOnly", "disabled"], Bool),
        (&["allowRead", "allowWrite", "denyRead", "denyWrite"], TEXTS),
    ],
};

const SANDBOX_NETWORK: Shape = Object {
    required: &[],
    fields: &[
        (
            &[
                "allowAllUnixSockets",
                "allowLocalBinding",
                "allowManagedDomainsOnly",
                "strictAllowlist",
            ],
            Bool,
        ),
        (
            &[
                "allowedDomains",
                "allowMachLookup",
                "allowUnixSockets",
                "deniedDomains",
            ],
            TEXTS,
        ),
        (&["httpProxyPort", "socksProxyPort"], ANY_NUMBER),
        (&["tlsTerminate"], ANY_OBJECT),
    ],
};

const SPINNER_VERBS: Shape = Object {
    required: &["mode", "verbs"],
    fields: &[
        (&["mode"], Word(&["append", "replace"])),
        (&["verbs"], TEXTS),
    ],
};

const STATUS_LINE: Shape = Object {
    required: &["type", "command"],
    fields: &[
        (&["type"], Word(&["command"])),
        (&["command"], Text),
        (&["padding"], ANY_NUMBER),
        (&["hideVimModeIndicator"], Bool),
    ],
};

const VOICE: Shape = Object {
    required: &[],
    fields: &[
        (&["autoSubmit", "enabled"], Bool),
        (&["mode"], Word(&["hold", "tap"])),
    ],
};

const WORKTREE: Shape = Object {
    required: &[],
    fields: &[
        (&["baseRef"], Word(&["fresh", "head"])),
        (&["sparsePaths", "symlinkDirectories"], TEXTS),
    ],
};
