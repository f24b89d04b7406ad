/**
 * The collection settings that the service declares, read from its /openapi.json.
 *
 * A setting's group, label and hint are in its schema under "x-console". Its kind of control and
 * its limits follow from its type, so a new setting needs no change to the console.
 */

/** @import { Setting, SettingSchema } from "./types" */

import { read } from "./service.js";

/** A field for a positive fraction accepts nothing smaller, so that its message is readable. */
const SMALLEST_FRACTION = 0.001;

/** @type {Setting[]} */
let declared = [];

/** Returns the settings in the form's order. There are none until `loadSettings` succeeds. */
export const declaredSettings = () => declared;

/**
 * Returns the label of the setting with this name, if there is such a setting.
 * @param {string} name
 */
export const settingLabel = (name) => declared.find((each) => each.name === name)?.label;

/**
 * Reads the declarations from the service, unless this page has them already.
 * @param {AbortSignal} signal
 */
export async function loadSettings(signal) {
  if (declared.length) return;
  const { components } = await read("../openapi.json", {}, signal);
  declared = Object.entries(components.schemas.CollectionSettings.properties)
    .map(([name, schema]) => ({ name, schema, ...schema["x-console"] }))
    .sort((a, b) => a.group_position - b.group_position || a.position - b.position)
    .map(({ name, schema, group, label, hint, options }) => {
      return { name, group, label, hint, ...controlOf(schema, options) };
    });
}

/**
 * Chooses the kind of control that suits a setting's type.
 * @param {SettingSchema} schema
 * @param {Record<string, string>} labels The labels of the values that can be chosen.
 * @returns {Pick<Setting, "control" | "options" | "limits">}
 */
function controlOf(schema, labels) {
  const isOptional = schema.anyOf?.some(({ type }) => type === "null");
  const value = schema.anyOf?.find(({ type }) => type !== "null") ?? schema;
  const choices = value.enum ?? value.items?.enum;
  if (choices) {
    const options = Object.fromEntries(choices.map((each) => [each, labels[each] ?? each]));
    return { control: value.type === "array" ? "choices" : "choice", options };
  }
  if (value.type === "boolean") {
    return isOptional ? { control: "optional switch", options: labels } : { control: "switch" };
  }
  if (value.type === "array") return { control: "list" };
  if (value.type === "string") return { control: "text" };
  return { control: isOptional ? "optional number" : "number", limits: limitsOf(value) };
}

/**
 * Returns the attributes that keep a number field within a setting's range.
 * @param {SettingSchema} schema
 */
function limitsOf({ type, minimum, exclusiveMinimum, maximum }) {
  const isWhole = type === "integer";
  const smallest = isWhole ? 1 : SMALLEST_FRACTION;
  /** @type {Record<string, string>} */
  const limits = { step: isWhole ? "1" : "any" };
  if (exclusiveMinimum !== undefined) limits.min = String(exclusiveMinimum + smallest);
  if (minimum !== undefined) {
    limits.min = String(minimum > 0 ? Math.max(minimum, smallest) : minimum);
  }
  if (maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER) limits.max = String(maximum);
  return limits;
}
