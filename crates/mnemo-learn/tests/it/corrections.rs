use mnemo_learn::Correction;

const RULES: [(&str, &str); 7] = [
    ("Use pnpm, not npm", "The lock file is pnpm's."),
    ("Never run migrations by hand", "The deploy job runs them."),
    ("Never run `git push --force`", "Others pull from it."),
    ("Run tests before pushing", "CI is slow."),
    ("Never edit generated files", "Change the schema."),
    ("Linting", "We use ruff for Python."),
    ("Publish with provenance", "The npm registry shows a badge."),
];

/// The index of the rule that a correction is about.
fn rule_for(prompt: &str) -> Option<usize> {
    let correction = Correction::of(prompt).unwrap_or_else(|| panic!("missed: {prompt}"));
    let fits = RULES.iter().enumerate();
    let fits = fits.filter_map(|(at, (title, text))| Some((correction.fit(title, text)?, at)));
    fits.max().map(|(_, at)| at)
}

#[test]
fn a_correction_finds_its_rule_in_each_language() {
    let mut prompts = vec![
        "You ran npm again. Stop doing that.",
        "No, use pnpm! I told you already",
        "no use pnpm to install lodash",
        "Why did you run `npm install` again?",
        "How many times do I have to say it: pnpm",
        "Please stop using npm",
        "We use pnpm here, remember?",
        "Nicht npm, sondern pnpm!",
        "Nein, benutze pnpm! Das habe ich dir schon gesagt.",
        "Du hast schon wieder npm benutzt. Hör auf damit.",
        "¡No, usa pnpm! Ya te lo dije.",
        "Has vuelto a usar npm. Deja de hacer eso.",
        "Non, utilise pnpm ! Je te l’ai déjà dit.",
        "Tu as encore lancé npm. Arrete de faire ca.",
        "Hai usato di nuovo npm. Smettila.",
        "Nee, gebruik pnpm! Dat heb ik al gezegd.",
        "Você usou npm de novo. Pare com isso.",
        "Нет, используй pnpm! Я же говорил.",
        "Ты опять запустил npm.",
        "違う、pnpmを使って。前にも言ったよね。",
        "またnpmを使ったね。やめて。",
        "아니, pnpm 써! 이미 말했잖아.",
        "또 npm 썼네. 그만해.",
        "不对，用pnpm！我已经说过了。",
        "你又用了 npm，别再这样了。",
    ];
    prompts.retain(|prompt| Correction::of(prompt).is_none() || rule_for(prompt) != Some(0));
    assert_eq!(prompts, [""; 0]);
}

#[test]
fn a_word_in_common_is_not_the_same_rule() {
    for (prompt, rule) in [
        ("You ran the migration by hand again!", Some(1)),
        ("I told you not to force push.", Some(2)),
        ("No, use ruff", Some(5)),
        ("No, the migration should add an index.", None),
        ("No, use git stash.", None),
        ("No, run tests with --verbose.", None),
        ("You edited the test again.", None),
        ("Never edit the README.", None),
        ("No, that's wrong.", None),
        ("From now on, sign commits.", None),
    ] {
        assert_eq!(rule_for(prompt), rule, "{prompt}");
    }
}

#[test]
fn an_ordinary_prompt_is_no_correction() {
    let mut prompts = vec![
        "No.",
        "No, thanks. That's all.",
        "No, go ahead",
        "No, I haven't tried that.",
        "Never mind.",
        "No tests run on Windows; find out why.",
        "Run npm install again.",
        "Can you run the tests again?",
        "You can try again now.",
        "Stop the server.",
        "Always show the sidebar on a wide screen.",
        "Should we use pnpm instead of npm?",
        "Use a map instead of a list in the parser.",
        "Show the toast \"I told you so\" after a failed save.",
        "Explain this:\n```\n// never use this, I told you\n```",
        "> You ran npm again.\nWhat does that reviewer mean?",
        "Nein, danke.",
        "Führe die Tests noch einmal aus.",
        "No funciona el inicio de sesión, arréglalo.",
        "Non compila su Windows.",
        "Нет ошибок в логе, продолжай.",
        "テストをもう一度実行して。",
        "로그인 화면을 추가해줘.",
        "不用谢，继续添加测试。",
        "",
    ];
    prompts.retain(|prompt| Correction::of(prompt).is_some());
    assert_eq!(prompts, [""; 0]);
}
