use super::*;
use crate::testing::{awkward_draws, everywhere, sorted};

#[test]
fn the_network_sorts_every_length() {
    everywhere(|| {
        for n in (0..70).chain([127, 128, 129, 255, 256, 257, 400, NETWORK_SIZE]) {
            for (name, values) in awkward_draws(n) {
                let mut out = vec![f64::NEG_INFINITY];
                sort_small(&values, &mut out).unwrap();
                assert_eq!(out[1..], sorted(&values), "{n} {name} draws");
            }
        }
    });
}

fn check_outside<T: Real>(keys: &[T], limits: [T; 2]) {
    let positions: Vec<T> = (0..keys.len()).map(|i| T::from_f64(i as f64)).collect();
    let mut out = vec![-1.0];
    keep_outside(keys, &positions, limits, &mut out).unwrap();
    let expected = (0..keys.len()).filter(|&i| !(limits[0]..=limits[1]).contains(&keys[i]));
    assert_eq!(out[1..], expected.map(|i| i as f64).collect::<Vec<_>>());
}

#[test]
fn filters_keep_what_a_comparison_keeps() {
    everywhere(|| {
        for n in (1..40).chain([1000, 4099]) {
            for (_, mut values) in awkward_draws(n) {
                let order = sorted(&values);
                values[n / 2] = f64::NAN;
                for limits in
                    [[n / 10, n - 1 - n / 10], [n / 2, n / 2]].map(|r| r.map(|r| order[r]))
                {
                    check_outside(&values, limits);
                    let narrow: Vec<_> = values.iter().map(|&x| x as f32).collect();
                    check_outside(&narrow, limits.map(|x| x as f32));

                    let mut out = Vec::new();
                    let below = keep_between(&values, limits, &mut out).unwrap();
                    assert_eq!(below, values.iter().filter(|&&x| x < limits[0]).count());
                    let inside = values
                        .iter()
                        .filter(|x| (limits[0]..=limits[1]).contains(x));
                    assert_eq!(out, inside.copied().collect::<Vec<_>>());
                }
            }
        }
    });
}

#[test]
fn a_split_leaves_out_the_middle() {
    everywhere(|| {
        let values: Vec<f64> = (0..5003)
            .map(|i| {
                if i % 9 == 0 {
                    f64::NAN
                } else {
                    f64::from(i * i % 11)
                }
            })
            .collect();
        let (mut low, mut high) = (Vec::new(), Vec::new());
        split(&values, [3.0, 4.0], [&mut low, &mut high]).unwrap();
        assert!(low.iter().eq(values.iter().filter(|&&x| x < 3.0)));
        assert!(high.iter().eq(values.iter().filter(|&&x| x > 4.0)));
    });
}

fn check_transpose<T: Real>(rows: usize, columns: usize) {
    let (stride, pitch) = (columns + 3, rows + 1);
    let table: Vec<T> = (0..rows * stride - 3)
        .map(|i| T::from_f64(i as f64))
        .collect();
    let mut out = vec![-1.0; columns * pitch - 1];
    transpose(&table, stride, [rows, columns], &mut out, pitch);
    for (i, &value) in out.iter().enumerate() {
        let (column, row) = (i / pitch, i % pitch);
        assert_eq!(
            value,
            if row < rows {
                (row * stride + column) as f64
            } else {
                -1.0
            }
        );
    }
}

#[test]
fn tables_of_any_shape_are_transposed() {
    everywhere(|| {
        for (rows, columns) in (1..20).flat_map(|rows| (1..20).map(move |columns| (rows, columns)))
        {
            check_transpose::<f64>(rows, columns);
            check_transpose::<f32>(rows, columns);
        }
    });
}

#[test]
fn a_missing_back_end_is_refused() {
    assert!(
        Backend::select("mmx")
            .unwrap_err()
            .to_string()
            .contains("scalar")
    );
}
