// The content security policy sends every use of innerHTML through this. Leaflet has a few: plain
// text, and a test for SVG. Any other markup is refused. It must run before Leaflet loads.

interface PolicyFactory {
  createPolicy(name: string, rules: { createHTML(text: string): string | null }): unknown;
}

(window as { trustedTypes?: PolicyFactory }).trustedTypes?.createPolicy('default', {
  createHTML: (text) => (text === '<svg/>' || !text.includes('<') ? text : null),
});
