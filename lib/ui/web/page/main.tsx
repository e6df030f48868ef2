import { render } from "preact";
import { watchAttention } from "./model/attention.ts";
import { watchKeys } from "./model/keys.ts";
import { model } from "./model/model.ts";
import { Shell } from "./shell.tsx";

watchKeys();
watchAttention();
model.start();
render(<Shell />, document.getElementById("page")!);
