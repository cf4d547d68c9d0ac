//! The words that announce a secret, in the languages that the check reads.

/// What a keyword says about the value after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Password,
    /// Means a password only sometimes: `pass`, `pwd`.
    Abbreviation,
    /// `pass` with no word for a login near it, which is mostly the verb or a test's verdict.
    Pass,
    /// Either a password or a key.
    Secret,
    Token,
    /// Mostly the key of a map, a cache or a keyboard.
    Key,
}

/// The filter folds only ASCII case, so other letters are listed as they are written.
#[rustfmt::skip]
pub(super) const LABELS: &[(Label, &[&str])] = &[
    (Label::Password, &[
        "password", "passwd", "passphrase", "passcode", "pincode", "pin code", "wachtwoord", "paswoord",
        "mot de passe", "mdp", "passwort", "kennwort", "contraseña", "CONTRASEÑA", "contrasena", "senha",
        "palavra-passe", "密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "비번", "패스워드",
        "парол", "Парол", "ПАРОЛЬ", "mật khẩu", "MẬT KHẨU", "mat khau",
    ]),
    (Label::Abbreviation, &["pass", "pwd", "pw", "psk", "ww", "mk", "clave", "암호"]),
    (Label::Secret, &["secret", "geheim", "secreto", "segredo", "секрет", "Секрет", "シークレット", "시크릿"]),
    (Label::Token, &[
        "token", "bearer", "credential", "authorization", "_auth", "\"auth", "&sig", "jeton", "clé api",
        "密钥", "秘钥", "密鑰", "令牌", "APIキー", "トークン", "API 키", "토큰", "токен", "Токен",
    ]),
    (Label::Key, &["key", "sleutel", "clé", "schlüssel", "chave", "clave", "キー", "ключ", "Ключ", "khóa"]),
];

/// Words after which `name / password` is a login.
#[rustfmt::skip]
pub(super) const LOGINS: &[&str] = &[
    "login", "log in", "sign in", "creds", "credentials", "account", "user", "admin", "root", "inlog",
    "identifiant", "compte", "zugang", "usuario", "usuário", "账号", "账户", "帳號", "アカウント",
    "ログイン", "계정", "логин", "Логин", "tài khoản",
];

/// What joins a label to its value in a sentence. Of two that start alike, the longer is first.
#[rustfmt::skip]
pub(super) const COPULAS: &[&str] = &[
    "is", "was", "now", "still", "currently", "always", "just", "has been", "set to", "reset to", "changed to",
    "rotated to", "to", "remains", "nu", "wordt", "est", "c'est", "était", "ist", "lautet", "es", "é", "là", "la",
    "это", "теперь", "是", "为", "為", "改为", "改成", "は", "が", "を", "는", "은", "가",
];

/// After "password", these start a sentence about passwords rather than one that gives one.
#[rustfmt::skip]
pub(super) const ABOUT: &[&str] = &[
    "reset", "hash", "hashing", "hashed", "policy", "field", "manager", "file", "length", "form", "page",
    "prompt", "stored", "lives", "see", "via", "from", "and", "or", "auth", "authentication", "flow", "input",
    "validation", "encryption", "support", "if", "when", "that", "which", "not", "with", "as", "by", "bug", "fix",
];

/// What may follow a keyword in a name without changing its meaning: `DB_PASSWORD_PROD`.
#[rustfmt::skip]
pub(super) const VARIANTS: &[&str] = &[
    "prod", "production", "staging", "dev", "test", "live", "local", "admin", "root", "base", "value", "old", "new",
];

/// Before "key" or "pass", these make it a credential.
#[rustfmt::skip]
pub(super) const KEY_KINDS: &[&str] = &[
    "api", "access", "secret", "private", "auth", "license", "encryption", "signing", "master", "app", "client",
    "admin", "service", "account", "subscription", "shared", "preshared", "db", "smtp", "mail", "ftp", "redis",
];

/// Before "pass", these make it a step of some work, or a verdict.
#[rustfmt::skip]
pub(super) const PASS_KINDS: &[&str] = &[
    "render", "shadow", "depth", "compute", "draw", "blur", "bloom", "lighting", "post", "shader", "geometry", "color", "layout",
    "compiler", "lint", "optimization", "cleanup", "review", "audit", "polish", "forward", "backward", "first", "second", "third",
    "last", "final", "next", "single", "multi", "low", "high", "band", "tests", "specs", "checks", "all", "must", "should",
];

/// Before "key" or "token", these make it no secret.
#[rustfmt::skip]
pub(super) const OPEN_KINDS: &[&str] = &[
    "public", "pub", "publishable", "site", "cache", "idempotency", "primary", "foreign", "partition", "sort",
    "host", "gpg", "pgp", "object", "page", "next", "continuation", "sync", "starting", "change", "update",
    "request", "pagination", "tag",
];
