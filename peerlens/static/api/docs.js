const reference = document.getElementById("reference");
SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.schema,
  validatorUrl: null, // or it sends the document's address to another host
  deepLinking: true,
  defaultModelsExpandDepth: -1,
});
