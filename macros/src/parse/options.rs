//! `#[protos(...)]`, wherever it stands.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, LitStr, Result, Token};

struct Setting {
    name: &'static str,
    span: Span,
    value: Option<Expr>,
    list: Vec<Ident>,
}

pub struct Options(Vec<Setting>);

impl Options {
    /// Removes ours from `attributes`. Each of `allowed` is a name, then `=` or `(` for each form that it takes, and
    /// then `?` if it may also stand alone.
    pub fn take(attributes: &mut Vec<Attribute>, allowed: &[&'static str]) -> Result<Options> {
        let bare = |form: &&'static str| form.trim_end_matches(['=', '(', '?']);
        let ours: Vec<Attribute> = attributes.extract_if(.., |attribute| attribute.path().is_ident("protos")).collect();
        let mut settings = Vec::new();
        for attribute in ours {
            attribute.parse_nested_meta(|option| {
                let Some(form) = allowed.iter().find(|form| option.path.is_ident(bare(form))) else {
                    let names: Vec<String> = allowed.iter().map(|form| format!("`{}`", bare(form))).collect();
                    return Err(option.error(format!("expected one of {}", names.join(", "))));
                };
                let mut setting = Setting { name: bare(form), span: option.path.span(), value: None, list: Vec::new() };
                if form.ends_with('=') || form.contains('=') && option.input.peek(Token![=]) {
                    setting.value = Some(option.value()?.parse()?);
                } else if form.contains('(') && option.input.peek(syn::token::Paren) {
                    let list;
                    syn::parenthesized!(list in option.input);
                    setting.list = list.parse_terminated(Ident::parse, Token![,])?.into_iter().collect();
                }
                settings.push(setting);
                Ok(())
            })?;
        }
        Ok(Options(settings))
    }

    fn find(&self, name: &str) -> Option<&Setting> {
        self.0.iter().find(|setting| setting.name == name && setting.list.is_empty())
    }

    /// Where the option is, if it is there with no list.
    pub fn span(&self, name: &str) -> Option<Span> {
        self.find(name).map(|setting| setting.span)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<TokenStream> {
        self.find(name)?.value.as_ref().map(ToTokens::to_token_stream)
    }

    pub fn text(&self, name: &str) -> Result<Option<LitStr>> {
        self.value(name).map(syn::parse2).transpose()
    }

    pub fn list(&self, name: &str) -> Vec<&Ident> {
        self.0.iter().filter(|setting| setting.name == name).flat_map(|setting| &setting.list).collect()
    }

    /// What `name = "..."` says, or else `default`.
    pub fn name_or(&self, default: String) -> Result<String> {
        Ok(self.text("name")?.map_or(default, |name| name.value()))
    }

    /// Fails on the option, if it is there.
    pub fn forbid(&self, name: &str, reason: &str) -> Result<()> {
        let found = self.0.iter().find(|setting| setting.name == name);
        found.map_or(Ok(()), |setting| Err(Error::new(setting.span, reason)))
    }
}
