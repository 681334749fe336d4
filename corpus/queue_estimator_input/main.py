import os
import tempfile

import tensorflow as tf

STEPS = int(os.environ.get('STEPS', 6))
COLUMNS = ['size', 'colour', 'price']


def make_input_fn(pattern, epochs, batch_size=4):
    def input_fn():
        colours = tf.contrib.lookup.index_table_from_tensor(['red', 'blue'])
        files = tf.train.match_filenames_once(pattern)
        queue = tf.train.string_input_producer(files, num_epochs=epochs, shuffle=False)
        _, rows = tf.TextLineReader(skip_header_lines=1).read_up_to(queue, batch_size)
        columns = tf.decode_csv(rows, record_defaults=[[0.0], [''], [0.0]])
        features = dict(zip(COLUMNS, columns))
        features['colour'] = colours.lookup(features['colour'])
        features = tf.train.batch(features, batch_size, enqueue_many=True,
                                  allow_smaller_final_batch=True)
        return features, features.pop('price')

    return input_fn


def model_fn(features, labels, mode):
    weight = tf.get_variable('weight', initializer=0.0)
    guess = weight * (features['size'] + tf.to_float(features['colour']))
    loss = tf.losses.mean_squared_error(labels, guess)
    step = tf.train.GradientDescentOptimizer(0.01).minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)


with open('houses.csv', 'w') as table:
    table.write('size,colour,price\n1,red,2\n2,blue,7\n3,red,6\n4,blue,9\n5,red,11\n')

estimator = tf.estimator.Estimator(model_fn, tempfile.mkdtemp())
estimator.train(make_input_fn('*.csv', STEPS))
print(sorted(estimator.evaluate(make_input_fn('*.csv', 1)).items()))
