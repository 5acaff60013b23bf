//! Evaluates arithmetic on 64-bit integers and finite floats, with the same bits on every machine.

use std::cmp::Ordering;

use super::heap::{Cell, Halt, Heap, Symbols};

use Cell::{Float, Integer};

const OVERFLOW: &str = "an integer overflows 64 bits";
const BY_ZERO: &str = "division by zero";

/// Gives an `Integer` or a `Float`.
pub(super) fn evaluate(heap: &mut Heap, base: &Symbols, expression: Cell) -> Result<Cell, Halt> {
    if let number @ (Integer(_) | Float(_)) = heap.resolve(expression) {
        return Ok(number);
    }
    // A `Functor` among the pending cells says that its operands are ready.
    let (mut pending, mut values) = (vec![expression], Vec::new());
    while let Some(cell) = pending.pop() {
        heap.charge(1, size_of_val(pending.as_slice()) + size_of_val(values.as_slice()))?;
        match heap.resolve(cell) {
            number @ (Integer(_) | Float(_)) => values.push(number),
            Cell::Variable(_) => {
                return Err(Halt::Invalid("arithmetic meets a variable that has no value".into()));
            }
            Cell::Text(_) => return Err(Halt::Invalid("arithmetic meets a string".into())),
            Cell::Functor(name, arity) => {
                let (name, first) = (heap.symbols.name(base, name), values.len() - arity as usize);
                let value = apply(name, &values[first..]).map_err(Halt::Invalid)?;
                values.truncate(first);
                values.push(value);
            }
            term => {
                let (name, arguments) = heap.parts(term).unwrap_or_default();
                pending.push(Cell::Functor(name, arguments.len() as u32));
                pending.extend(heap.cells[arguments].iter().rev());
            }
        }
    }
    Ok(values[0])
}

pub(super) fn compare(a: Cell, b: Cell) -> Ordering {
    match (a, b) {
        (Integer(a), Integer(b)) => a.cmp(&b),
        _ => real(a).partial_cmp(&real(b)).unwrap_or(Ordering::Equal),
    }
}

fn real(number: Cell) -> f64 {
    match number {
        Integer(value) => value as f64,
        Float(value) => value,
        _ => f64::NAN,
    }
}

fn apply(name: &str, operands: &[Cell]) -> Result<Cell, String> {
    if let Some(result) = on_integers(name, operands) {
        return result.map(Integer).map_err(String::from);
    }
    let whole = |value: f64| match value.abs() < i64::MAX as f64 {
        true => Ok(Integer(value as i64)),
        false => Err(OVERFLOW.into()),
    };
    let [x, y] = [0, 1].map(|at| operands.get(at).copied().map_or(0.0, real));
    let value = match (name, operands) {
        ("pi", []) => std::f64::consts::PI,
        ("e", []) => std::f64::consts::E,
        ("+" | "float", [_]) => x,
        ("-", [_]) => -x,
        ("abs", [_]) => x.abs(),
        ("sign", [_]) => {
            if x == 0.0 {
                x
            } else {
                x.signum()
            }
        }
        ("round" | "integer", [_]) => return whole(x.round()),
        ("truncate", [_]) => return whole(x.trunc()),
        ("floor", [_]) => return whole(x.floor()),
        ("ceiling", [_]) => return whole(x.ceil()),
        ("sqrt", [_]) => x.sqrt(),
        ("sin", [_]) => libm::sin(x),
        ("cos", [_]) => libm::cos(x),
        ("tan", [_]) => libm::tan(x),
        ("asin", [_]) => libm::asin(x),
        ("acos", [_]) => libm::acos(x),
        ("atan", [_]) => libm::atan(x),
        ("exp", [_]) => libm::exp(x),
        ("log", [_]) => libm::log(x),
        ("+", [_, _]) => x + y,
        ("-", [_, _]) => x - y,
        ("*", [_, _]) => x * y,
        ("/", [_, _]) if y == 0.0 => return Err(BY_ZERO.into()),
        ("/", [_, _]) => x / y,
        ("**" | "^", [_, _]) => libm::pow(x, y),
        ("atan" | "atan2", [_, _]) => libm::atan2(x, y),
        ("min" | "max", &[a, b]) => {
            let order = compare(a, b).then(if matches!(a, Float(_)) == (name == "min") {
                Ordering::Less
            } else {
                Ordering::Greater
            });
            return Ok(if order.is_lt() == (name == "min") { a } else { b });
        }
        _ if on_integers(name, &vec![Integer(1); operands.len()]).is_some() => {
            return Err(format!("`{name}` needs integers"));
        }
        (_, []) => return Err(format!("{} is not a number", crate::position::excerpt(name))),
        _ => {
            return Err(format!(
                "{}/{} is not an arithmetic function",
                crate::Term::atom(name),
                operands.len()
            ));
        }
    };
    if value.is_finite() { Ok(Float(value)) } else { Err(format!("`{name}` has no finite result")) }
}

/// `None` if the result is no integer.
fn on_integers(name: &str, operands: &[Cell]) -> Option<Result<i64, &'static str>> {
    let wide = match *operands {
        [Integer(x)] => match name {
            "+" | "round" | "integer" | "truncate" | "floor" | "ceiling" => x.into(),
            "-" => -i128::from(x),
            "abs" => i128::from(x).abs(),
            "sign" => x.signum().into(),
            "\\" => (!x).into(),
            _ => return None,
        },
        [Integer(x), Integer(y)] => match (name, i128::from(x), i128::from(y)) {
            ("/" | "//" | "mod" | "rem" | "div", _, 0) => return Some(Err(BY_ZERO)),
            ("+", x, y) => x + y,
            ("-", x, y) => x - y,
            ("*", x, y) => x * y,
            ("/", x, y) if x % y == 0 => x / y,
            ("//", x, y) => x / y,
            ("rem", x, y) => x % y,
            ("mod", x, y) => (x % y + y) % y,
            ("div", x, y) => (x - (x % y + y) % y) / y,
            ("/\\", x, y) => x & y,
            ("\\/", x, y) => x | y,
            ("xor", x, y) => x ^ y,
            ("<<" | ">>", x, y) if (name == "<<") == (y >= 0) => x << y.abs().min(64),
            ("<<" | ">>", x, y) => x >> y.abs().min(64),
            ("**" | "^", x @ (-1 | 1), y) => x.pow((y & 1) as u32),
            ("**" | "^", x, y @ 0..) => x.checked_pow(y.min(128) as u32).unwrap_or(i128::MAX),
            ("^", ..) => return Some(Err("`^` of integers has no negative powers: use `**`")),
            ("gcd", mut x, mut y) => {
                while y != 0 {
                    (x, y) = (y, x % y);
                }
                x.abs()
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(wide.try_into().map_err(|_| OVERFLOW))
}
