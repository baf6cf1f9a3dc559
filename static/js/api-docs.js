/** The API's documentation, drawn by Swagger UI from the schema. */
import { csrfToken } from "./api.js";
import { byId, onThemeChange } from "./dom.js";

const followTheme = () => document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
followTheme();
onThemeChange(followTheme);

SwaggerUIBundle({
  url: byId("schema").href,
  domNode: byId("reference"),
  docExpansion: "none",
  tagsSorter: "alpha",
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  validatorUrl: null, // or it would send the schema's address to swagger.io
  requestInterceptor: (request) => Object.assign(request, { headers: { ...request.headers, "X-CSRFToken": csrfToken() } }),
});
