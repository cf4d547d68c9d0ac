//! A small memory folder that many tests start from.

use crate::Sandbox;

impl Sandbox {
    /// Writes an index, and a `feedback`, a `project`, a `reference` and a `user` file, dated from
    /// January to April 2025 in that order.
    pub fn remember_one_of_each_type(&self) {
        let topics = [
            (
                "feedback_testing.md",
                "Run the tests first",
                "Test before every commit",
                "A red build once held up a release.",
            ),
            (
                "project_release_window.md",
                "Release window",
                "Releases go out on Tuesdays",
                "Freeze at noon. See [[reference_ci_logs]] and [[user_role]].",
            ),
            (
                "reference_ci_logs.md",
                "CI logs",
                "Where the build logs are",
                "Each job keeps its log for thirty days.",
            ),
            (
                "user_role.md",
                "Night owl",
                "The user maintains the compiler",
                "Prefers terse answers.",
            ),
        ];
        let mut index = String::new();
        for (month, (file, name, description, body)) in (1..).zip(topics) {
            let fields = format!(
                "name: {name}\ndescription: {description}\nmodified: 2025-0{month}-15T10:00:00Z"
            );
            self.remember(file, format!("---\n{fields}\n---\n\n{body}\n"));
            index += &format!("- [{name}]({file}) — {description}\n");
        }
        self.remember("MEMORY.md", index);
    }
}
