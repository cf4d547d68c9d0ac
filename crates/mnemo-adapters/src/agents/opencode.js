// mnemo's plugin for OpenCode. `connect --for opencode` writes this file, and `disconnect` removes it.
import { execFile } from "node:child_process";

const [program, ...flags] = ["HOOK"];
const server = ["CLI", "mcp", "serve"];

/**
 * @typedef {{ type: string, text?: string, synthetic?: boolean, id?: string, sessionID?: string, messageID?: string }} Part
 * @typedef {{ sessionID: string }} Session
 */

/** @param {{ directory: string }} context */
export const Mnemo = async ({ directory }) => {
  /**
   * A subagent is a chat of its own. This names the chat that the user started.
   * @type {Map<string, string>}
   */
  const parents = new Map();
  /** @type {(name: string, chat: string, fields: object) => Promise<string>} */
  const ask = (name, chat, fields) =>
    new Promise((resolve) => {
      const hook = execFile(program, flags, { cwd: directory, timeout: 20000 }, (_, answer) => {
        try {
          const { additionalContext, permissionDecisionReason } = JSON.parse(answer);
          resolve((name === "before" ? permissionDecisionReason : additionalContext) ?? "");
        } catch {
          resolve("");
        }
      });
      hook.stdin?.on("error", () => {});
      hook.stdin?.end(JSON.stringify({ hook_event_name: name, session_id: chat, parent_session_id: parents.get(chat), cwd: directory, ...fields }));
    });

  /** @type {Map<string, Promise<string>>} */
  const briefs = new Map();
  /** @type {(chat: string) => Promise<string>} */
  const brief = (chat) => {
    // A chat whose id mnemo knows already is one that goes on.
    const text = briefs.get(chat) ?? ask("start", chat, { source: "resume" });
    briefs.set(chat, text);
    return text;
  };

  /**
   * Names each chat's latest request to the model, so that the calls of one reply can be told from those of the next.
   * @type {Map<string | undefined, number>}
   */
  const requests = new Map();

  /** @type {Map<string, string>} */
  const lastMessages = new Map();
  let stopping = Promise.resolve("");

  return {
    /** @param {{ event: { type: string, properties: Session & { info?: { id: string, parentID?: string } } } }} input */
    event: async ({ event: { type, properties } }) => {
      const { sessionID, info } = properties ?? {};
      if (type === "session.created" && info?.parentID) parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      if (type !== "session.idle") return;
      stopping = ask("stop", sessionID, { last_assistant_message: lastMessages.get(sessionID) });
      lastMessages.delete(sessionID);
    },
    /** @type {(input: Session, output: { text: string }) => Promise<void>} */
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      lastMessages.set(sessionID, text);
    },
    // OpenCode does not wait for the handlers of an event, and a headless run ends right after that one.
    dispose: async () => {
      await stopping;
    },
    /** @param {{ mcp?: object }} config */
    config: async (config) => {
      config.mcp = { mnemo: { type: "local", command: server }, ...config.mcp };
    },
    /** @type {(input: Partial<Session>, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      requests.set(sessionID, Math.random());
      const text = sessionID && (await brief(sessionID));
      // A new item would be a second system message, which strict chat templates refuse.
      if (text) system.push([...system.splice(-1), text].join("\n\n"));
    },
    /** @param {Session} input */
    "experimental.session.compacting": async ({ sessionID }) => {
      await ask("compacting", sessionID, {});
      briefs.delete(sessionID);
    },
    /** @type {(input: Session, output: { message: { id: string }, parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { message, parts }) => {
      // Recall leaves out what the brief has, so that comes first.
      await brief(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await ask("prompt", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      const id = `${parts.at(-1)?.id ?? `prt_${Date.now()}`}m`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    /** @type {(input: Session & { tool: string }, call: { args: object }) => Promise<void>} */
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      const refusal = tool === "bash" && (await ask("before", sessionID, { tool, args, request: requests.get(sessionID) }));
      if (refusal) throw new Error(refusal);
    },
    /** @type {(input: Session & { tool: string, args: object }, result: { output?: string, content?: object, metadata?: { exit?: number } }) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const text = await ask("tool", sessionID, { tool, args, output: result.output ?? result.content, exit: result.metadata?.exit });
      if (text) result.output += `\n\n${text}`;
    },
  };
};
