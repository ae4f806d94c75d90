//! Imports, members and arguments, against the declarations.

use protos::syntax::Diagnostic;
use protos::syntax::ast::{Arg, Expr, ExprId};
use protos::tooling::{member_habit, wrong_count};

use super::{Pass, Rule, Severity, did_you_mean, quotable};
use crate::api::model::Member;
use crate::infer::{Definition, Shape};

impl<'a> Pass<'a> {
    pub(super) fn members(&mut self, id: ExprId, expr: Expr) {
        let (file, inference) = (self.file, self.inference);
        let (function, args) = match expr {
            Expr::Member { .. } | Expr::AssignMember { .. } => {
                self.member(id);
                return;
            }
            Expr::Send { args, .. } if self.member(id) => (inference.trusted_definition(file, id), args),
            Expr::Call { callee, args } => {
                if let Some((literal, specifier)) = file.import(id) {
                    return self.import(literal, specifier);
                }
                (inference.shape(file, callee).and_then(|callee| inference.callable(&callee)), args)
            }
            _ => return,
        };
        if let Some(Definition::Declared(function)) = function {
            let function = function.member.constructor.as_deref().unwrap_or(function.member);
            self.arguments(id, function, args.of(&file.ast.args));
        }
    }

    fn import(&mut self, literal: ExprId, specifier: &str) {
        let inference = self.inference;
        let known = || inference.modules().map(|module| &*module.specifier);
        let reason = match (inference.workspace.import(self.file, specifier), specifier.find(':')) {
            (Some(Err(reason)), _) => reason,
            (Some(Ok(_)), _) => return,
            _ if specifier.starts_with("./") || specifier.starts_with("../") || known().any(|it| it == specifier) => {
                return;
            }
            (_, None) => "a file's path starts with `./` or `../`, and a library's with `std:`".into(),
            (_, Some(colon)) if known().any(|it| it.starts_with(&specifier[..=colon])) => {
                format!("`{}` has no such module", &specifier[..=colon])
            }
            // The host may have providers that nobody has declared.
            _ => return,
        };
        self.failure(Severity::Error, Rule::UnknownModule, literal, |pass| {
            let last_part = |specifier: &'_ str| specifier.rsplit([':', '/']).next().map(str::to_lowercase);
            let moved =
                || known().find(|it| last_part(it) == last_part(specifier)).map(|it| format!("did you mean `{it}`?"));
            Diagnostic {
                message: format!("cannot import {:?}: {reason}", quotable(specifier, "...")),
                span: pass.file.ast.span(literal),
                help: moved().or_else(|| did_you_mean(specifier, known())),
            }
        });
    }

    /// Answers whether the member is known to exist.
    fn member(&mut self, id: ExprId) -> bool {
        let (file, inference) = (self.file, self.inference);
        let Some((subject, name)) = inference.subject(file, id).zip(file.name(id)) else { return false };
        let name = file.ast.text(name);
        if inference.member(&subject, name).is_some() {
            return true;
        }
        let (severity, owner) = match &subject {
            Shape::Module(module) => (Severity::Error, format!("`{}`", module.specifier)),
            Shape::Declared(it) if it.member.is_type && name != "recognizes" => {
                (Severity::Error, format!("the type `{}`", it.member.name))
            }
            Shape::Value(it) => (Severity::Error, format!("`{}`", it.member.name)),
            // Any file that imports it can give it more.
            Shape::File(other) if other.syntax_errors.is_empty() => {
                let name = other.path.as_deref().and_then(|path| path.file_name()).unwrap_or_default();
                (Severity::Warning, format!("`{}`", name.display()))
            }
            _ => return false,
        };
        if !self.anywhere(|file| file.adds_member(name)) {
            self.failure(severity, Rule::UnknownMember, id, |pass| Diagnostic {
                message: format!("{owner} has no member `{}`", quotable(name, "...")),
                span: file.ast.span(id),
                help: pass.member_advice(id, &subject, name),
            });
        }
        false
    }

    fn member_advice(&self, id: ExprId, subject: &Shape<'a>, name: &str) -> Option<String> {
        let (file, members) = (self.file, self.inference.members(subject));
        let habit = match (subject, file.ast.expr(id)) {
            (Shape::Value(it), Expr::Member { object, .. } | Expr::Send { receiver: object, .. }) => {
                let written = file.written_name(object).filter(|_| matches!(file.ast.expr(object), Expr::Lookup(_)));
                member_habit(&it.member.name, quotable(written.unwrap_or_default(), "x"), name)
            }
            _ => None,
        };
        // Rust's `snake_case` is `camelCase` in scripts, and case does not count here.
        let squeezed = name.replace('_', "");
        let respelt = members.iter().find(|member| member.name().eq_ignore_ascii_case(&squeezed));
        let respelt = respelt.map(|member| format!("did you mean `{}`?", member.name()));
        habit.or(respelt).or_else(|| did_you_mean(name, members.iter().map(Definition::name)))
    }

    fn arguments(&mut self, id: ExprId, function: &Member, args: &[Arg]) {
        // A prototype's `construct` stands for whatever was called.
        let written = quotable(self.file.text(self.file.ast.span(id)), "").trim_start_matches(['[', '%']);
        let is_renamed =
            function.name == "construct" && written.chars().all(char::is_alphanumeric) && !written.is_empty();
        let name = if is_renamed { written } else { &function.name };
        let Some((message, help)) = self.refusal(name, function, args) else { return };
        self.failure(Severity::Error, Rule::Arguments, id, |pass| Diagnostic {
            message,
            span: pass.file.ast.span(id),
            help: help.or_else(|| Some(format!("it is `{}`", function.signature(name).0))),
        });
    }

    /// Why the call cannot start, and any advice.
    fn refusal(&self, name: &str, function: &Member, args: &[Arg]) -> Option<(String, Option<String>)> {
        let Some(parameters) = function.parameters.as_deref() else {
            let help = Some("to read it, leave out the parentheses".into());
            let is_data = matches!(&*function.type_name, "Boolean" | "Float" | "Integer" | "String" | "Vec2" | "Vec3");
            return is_data.then(|| (format!("`{name}` is not a function"), help));
        };
        // These pass their labels on.
        if function.is_lenient && matches!(&*function.name, "call" | "construct" | "parallel") {
            return None;
        }
        let positional = args.iter().filter(|arg| matches!(arg, Arg::Positional(_))).count();
        let mut named = Vec::new();
        for arg in args {
            let &Arg::Named(label, _) = arg else { continue };
            let label = self.file.ast.text(label);
            match parameters.iter().position(|parameter| parameter.is_named && parameter.name == label) {
                Some(index) if index >= positional => named.push(index),
                Some(_) => return Some((format!("`{label}` is given both by position and by name"), None)),
                None if parameters.iter().any(|parameter| parameter.name == label) => {
                    return Some((format!("`{name}` takes `{label}` only by position"), None));
                }
                None => {
                    let labels = parameters.iter().filter(|it| it.is_named).map(|it| &*it.name);
                    let message = format!("`{name}` has no parameter named `{}`", quotable(label, "..."));
                    return Some((message, did_you_mean(label, labels)));
                }
            }
        }
        let (least, most) = function.counts();
        let has_spread = args.iter().any(|arg| matches!(arg, Arg::Spread(_)));
        let missing = (positional..least).find(|index| !has_spread && !named.contains(index));
        match missing {
            _ if function.is_lenient => None,
            Some(index) if !named.is_empty() => {
                Some((format!("`{name}` needs `{}`, which is missing", parameters[index].name), None))
            }
            None if positional <= most => None,
            _ => Some((wrong_count(&format!("`{name}`"), (least, most), positional + named.len()), None)),
        }
    }
}
