//! Tokens that say by their prefix what they are.

use super::cursor::{LONGEST_VALUE, cut, is_base64_byte, is_token_byte, run};
use super::shape::{is_placeholder, is_random};

pub(super) struct Vendor {
    pub rule: &'static str,
    pub prefixes: &'static [&'static str],
    body: Body,
    shortest: usize,
}

#[derive(Clone, Copy)]
enum Body {
    /// Letters and digits.
    Plain,
    /// Capitals and digits, of exactly the shortest length.
    Capitals,
    /// Letters, digits, `_` and `-`.
    Joined,
    /// Also `.`, `/`, `+`, `=` and `:`.
    Parts,
    /// Like `Joined`, behind a prefix that also starts ordinary names.
    Random,
}

use Body::{Capitals, Joined, Parts, Plain, Random};

const fn vendor(
    rule: &'static str,
    prefixes: &'static [&'static str],
    body: Body,
    shortest: usize,
) -> Vendor {
    Vendor {
        rule,
        prefixes,
        body,
        shortest,
    }
}

/// Where two rules match the same value, the earlier one names it.
#[rustfmt::skip]
pub(super) const VENDORS: &[Vendor] = &[
    vendor("1password-token", &["ops_eyJ"], Joined, 40),
    vendor("age-key", &["AGE-SECRET-KEY-1"], Plain, 50),
    vendor("anthropic-key", &["sk-ant-"], Joined, 24),
    vendor("atlassian-token", &["ATATT3", "ATCTT3"], Parts, 40),
    vendor("aws-access-key", &["AKIA", "ASIA", "ABIA"], Capitals, 16),
    vendor("brevo-key", &["xkeysib-", "xsmtpsib-"], Joined, 40),
    vendor("buildkite-token", &["bkua_"], Plain, 32),
    vendor("circleci-token", &["CCIPAT_"], Joined, 40),
    vendor("databricks-token", &["dapi"], Random, 32),
    vendor("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], Plain, 40),
    vendor("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Parts, 60),
    vendor("docker-token", &["dckr_pat_", "dckr_oat_"], Joined, 24),
    vendor("doppler-token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], Parts, 40),
    vendor("figma-token", &["figd_"], Joined, 32),
    vendor("fly-token", &["fo1_", "fm2_"], Parts, 40),
    vendor("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Plain, 20),
    vendor("github-token", &["github_pat_"], Joined, 30),
    vendor("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"], Joined, 20),
    vendor("google-api-key", &["AIza"], Joined, 30),
    vendor("google-oauth", &["GOCSPX-", "ya29."], Joined, 24),
    vendor("grafana-token", &["glsa_", "glc_"], Random, 32),
    vendor("groq-key", &["gsk_"], Plain, 40),
    vendor("heroku-key", &["HRKU-"], Joined, 32),
    vendor("huggingface-token", &["hf_"], Plain, 30),
    vendor("langsmith-key", &["lsv2_pt_", "lsv2_sk_"], Joined, 32),
    vendor("linear-key", &["lin_api_", "lin_oauth_"], Plain, 32),
    vendor("mnemo-token", &["mnemo_"], Plain, 64),
    vendor("netlify-token", &["nfp_"], Plain, 32),
    vendor("new-relic-key", &["NRAK-"], Plain, 24),
    vendor("notion-token", &["ntn_", "secret_"], Plain, 40),
    vendor("npm-token", &["npm_"], Plain, 30),
    vendor("openrouter-key", &["sk-or-v1-"], Plain, 32),
    vendor("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], Joined, 20),
    vendor("openai-key", &["sk-"], Random, 20),
    vendor("perplexity-key", &["pplx-"], Plain, 40),
    vendor("pinecone-key", &["pcsk_"], Joined, 40),
    vendor("planetscale-token", &["pscale_tkn_", "pscale_pw_"], Joined, 32),
    vendor("postman-key", &["PMAK-"], Joined, 40),
    vendor("pulumi-token", &["pul-"], Plain, 40),
    vendor("pypi-token", &["pypi-Ag"], Joined, 40),
    vendor("replicate-token", &["r8_"], Plain, 32),
    vendor("resend-key", &["re_"], Random, 30),
    vendor("rubygems-key", &["rubygems_"], Plain, 40),
    vendor("sendgrid-key", &["SG."], Parts, 50),
    vendor("sentry-token", &["sntrys_", "sntryu_"], Parts, 40),
    vendor("shopify-token", &["shpat_", "shpss_", "shpca_", "shppa_"], Plain, 32),
    vendor("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"], Joined, 20),
    vendor("slack-webhook", &["hooks.slack.com/services/", "hooks.slack.com/triggers/"], Parts, 30),
    vendor("sonar-token", &["squ_", "sqp_", "sqa_"], Plain, 40),
    vendor("square-token", &["sq0atp-", "sq0csp-"], Joined, 22),
    vendor("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Plain, 16),
    vendor("supabase-key", &["sbp_", "sb_secret_"], Joined, 28),
    vendor("tailscale-key", &["tskey-"], Random, 24),
    vendor("tavily-key", &["tvly-"], Random, 28),
    vendor("terraform-token", &["atlasv1."], Joined, 50),
    vendor("vault-token", &["hvs.", "hvb."], Joined, 24),
    vendor("xai-key", &["xai-"], Plain, 40),
];

impl Vendor {
    /// The token that `text` starts with.
    pub fn token<'a>(&self, text: &'a str, prefix: &str) -> Option<&'a str> {
        let rest = cut(text.strip_prefix(prefix)?, LONGEST_VALUE);
        let body = match self.body {
            Plain | Capitals => run(rest, |b| b.is_ascii_alphanumeric()),
            Joined | Random => run(rest, is_token_byte),
            Parts => run(rest, |b| is_token_byte(b) || is_base64_byte(b) || b == b'.')
                .trim_end_matches('.'),
        };
        if body.len() < self.shortest {
            return None;
        }
        let digit = body.contains(char::is_numeric);
        let fits = match self.body {
            Plain => true,
            Capitals => {
                body.len() == self.shortest
                    && !body.contains(char::is_lowercase)
                    && (digit || prefix != "ASIA")
            }
            Joined | Parts => body
                .split(['-', '_', '.', '/'])
                .any(|part| part.len() >= 16 || part.len() >= 6 && digit),
            Random => {
                is_random(body) || digit && run(body, |b| b.is_ascii_alphanumeric()).len() >= 32
            }
        };
        (fits && !is_stand_in(body)).then(|| &text[..prefix.len() + body.len()])
    }

    #[cfg(test)]
    pub fn example(&self, prefix: &str) -> String {
        let body: String = "q7Zk2Wm9Rb4T".chars().cycle().take(self.shortest).collect();
        match self.body {
            Capitals => format!("{prefix}{}", body.to_uppercase()),
            _ => format!("{prefix}{body}"),
        }
    }
}

/// A long random body spells `xxx` or `your` by chance too often for that to clear it.
fn is_stand_in(body: &str) -> bool {
    let lower = body.to_ascii_lowercase();
    is_placeholder(body)
        && (!is_random(body)
            || ["xxxxx", "example", "..."]
                .iter()
                .any(|sign| lower.contains(sign)))
}
