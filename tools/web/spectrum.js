// The model's singular values, as bars.
import { $, counted, rounded, svg } from "./dom.js";

const subscript = (number) => String(number).replace(/\d/g, (digit) => "₀₁₂₃₄₅₆₇₈₉"[digit]);

export function drawSpectrum(values) {
  $("#spectrum").hidden = !(values[0] > 0);
  if (!(values[0] > 0)) return;
  const width = 100 / values.length;
  const label = (i) => `σ${subscript(i + 1)} = ${rounded(values[i])}`;
  const bars = values.map((value, i) => {
    const height = 100 * (value / values[0]);
    const shape = { x: (i + 0.12) * width, y: 100 - height, width: 0.76 * width, height };
    return svg("rect", shape, svg("title", {}, label(i)));
  });
  const heading = counted(values.length, "singular value");
  $("#spectrum h2").textContent = heading;
  $("#spectrum svg").replaceChildren(...bars);
  $("#spectrum svg").ariaLabel =
    `${heading}, from ${rounded(values[0])} down to ${rounded(values.at(-1))}`;
  $("#spectrum .ends :first-child").textContent = label(0);
  $("#spectrum .ends :last-child").textContent = label(values.length - 1);
}
